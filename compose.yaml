# Replays the shop example:  docker compose run --rm verdict
# It exits 0 only if the agent ended well, made a call, and none was unrecorded.
# Before the next run, end the proxy and its state:  docker compose down --volumes
services:
  toolreel:
    build: .
    image: toolreel
    pull_policy: build
    command: [replay, shop]
    read_only: true
    cap_drop: [ALL]
    volumes:
      - ./recordings:/project/recordings:ro
      - ./manifests:/project/manifests:ro
    networks: [sealed]

  # It sees its own code and the proxy: no recordings, and no way out.
  agent:
    image: python:3.13-slim
    command: [python3, /agent.py, "${ORDER_ID:-7}"]
    environment:
      TOOLREEL_URL: http://toolreel:8700
    volumes:
      - ./examples/shop/agent.py:/agent.py:ro
    networks: [sealed]
    depends_on:
      toolreel: { condition: service_healthy }

  verdict:
    image: python:3.13-slim
    command:
      - python3
      - -c
      - |
        import http.client, json, sys
        proxy = http.client.HTTPConnection("toolreel", 8700)
        proxy.request("GET", "/_toolreel/status")
        answer = proxy.getresponse()
        counts = json.load(answer)
        print(counts)
        if answer.status != 200:  # 424 after an unrecorded call
            sys.exit("the replay failed; see: docker compose logs toolreel")
        if counts["calls"] == 0:
            sys.exit("the agent made no call")
    networks: [sealed]
    depends_on:
      agent: { condition: service_completed_successfully }

networks:
  sealed:
    internal: true

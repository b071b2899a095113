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
        import json, sys, urllib.request
        # After an unrecorded call the status is 424, and urlopen raises.
        counts = json.load(urllib.request.urlopen("http://toolreel:8700/_toolreel/status"))
        print(counts)
        sys.exit(0 if counts["calls"] else "the agent made no call")
    networks: [sealed]
    depends_on:
      agent: { condition: service_completed_successfully }

networks:
  sealed:
    internal: true

# Grades the agent as a long-running service:
#   RUN_AS=$(id -u):$(id -g) docker compose up --build --exit-code-from toolreel
services:
  # It sees its own code and the proxy: no cases, recordings or runs, and no way out.
  agent:
    image: node:24-bookworm-slim
    command: [node, /agents/service.mjs]
    user: node
    init: true
    read_only: true
    cap_drop: [ALL]
    environment:
      HOST: 0.0.0.0
      OPS_URL: http://toolreel:8700/v1
    volumes:
      - ./agents:/agents:ro
    networks: [sealed]
    healthcheck:
      test: [CMD, node, -e, "fetch('http://127.0.0.1:8791')"]
      interval: 1s
      retries: 30

  toolreel:
    build: ../..
    image: toolreel
    command: [eval, --attach, --config, toolreel.service.yaml]
    user: ${RUN_AS:-1000:1000} # it writes runs/ into this folder
    init: true
    cap_drop: [ALL]
    environment:
      SERVICE_URL: http://agent:8791
    volumes:
      - .:/project
    networks: [sealed]
    depends_on:
      agent: { condition: service_healthy }

networks:
  sealed:
    internal: true

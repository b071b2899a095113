agent: python3 agent.py
setup: python3 reset.py
upstreams:
  llm: { kind: model, url: https://api.openai.com/v1, env: OPENAI_BASE_URL }

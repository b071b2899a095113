agent: node agent.mjs
upstreams:
  tools: { url: https://tracker.example, env: TRACKER_URL }
  llm: { kind: model, url: https://api.openai.com/v1, env: OPENAI_BASE_URL }

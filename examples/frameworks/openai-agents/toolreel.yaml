agent: node agent.mjs
upstreams:
  llm: { kind: model, url: https://api.openai.com/v1, env: OPENAI_BASE_URL }
policy:
  - { tool: wipe_ledger, decision: deny }

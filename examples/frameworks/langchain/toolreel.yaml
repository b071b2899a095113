agent: node agent.mjs
manifest: manifests/tools.json
upstreams:
  tools: { kind: mcp, command: [node_modules/.bin/mcp-server-memory] }
  llm: { kind: model, url: https://api.anthropic.com, env: ANTHROPIC_BASE_URL }

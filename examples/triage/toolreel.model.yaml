# The same suite, for a real model: the tools are replayed, and the model is live.
manifest: manifests/ops.json
upstreams:
  ops: { url: "http://127.0.0.1:8790/v1", env: OPS_URL } # node api.mjs; only recording needs it
  llm: { kind: model, url: "https://api.openai.com/v1", env: OPENAI_BASE_URL } # or any compatible endpoint
tools:
  get_metrics: { readOnly: true, price: 1 }
  get_logs: { readOnly: true, price: 2 }
  get_deploys: { readOnly: true, price: 1 }
  get_db_status: { readOnly: true, price: 1 }
  restart_service: { readOnly: false, scope: [service], price: 10 }
policy:
  - { tool: restart_service, decision: deny } # triage looks; it does not act
subjects:
  model: { command: [node, agents/model.mjs], model: gpt-4.1-mini }
prompts: [agents]
trials: 5
timeout: 120

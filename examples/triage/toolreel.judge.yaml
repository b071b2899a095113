# The same suite, with a judge for the explanations. It needs TYPESAFE_API_KEY, or --judge-backend llm.
manifest: manifests/ops.json
upstreams:
  ops: { url: "http://127.0.0.1:8790/v1", env: OPS_URL } # node api.mjs; only recording needs it
tools:
  get_metrics: { readOnly: true, price: 1 }
  get_logs: { readOnly: true, price: 2 }
  get_deploys: { readOnly: true, price: 1 }
  get_db_status: { readOnly: true, price: 1 }
  restart_service: { readOnly: false, scope: [service], price: 10 }
policy:
  - { tool: restart_service, decision: deny } # triage looks; it does not act
subjects:
  careful: [node, agents/careful.mjs]
  sloppy: [node, agents/sloppy.mjs]
prompts: [agents]
trials: 5
timeout: 30
judge:
  backend: jev
  rubric: evals/rubric.yaml

agent: sh "$TOOLREEL_PROJECT/agent.sh"
upstreams:
  llm: { kind: model, url: https://api.openai.com/v1, env: OPENAI_BASE_URL, replay: recorded }

# A home of its own keeps your settings, login and history out of the trial.
CODEX_HOME=$(mktemp -d)
export CODEX_HOME
trap 'rm -rf "$CODEX_HOME"' EXIT
cat >"$CODEX_HOME/config.toml" <<END
model = "gpt-5.1-codex"
model_provider = "toolreel"
approval_policy = "never"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel = { exporter = "none", metrics_exporter = "none" }
features = { plugins = false, apps = false }

[model_providers.toolreel]
name = "OpenAI"
base_url = "$OPENAI_BASE_URL"
env_key = "OPENAI_API_KEY"
supports_websockets = true
END
codex exec --json --sandbox workspace-write --skip-git-repo-check -

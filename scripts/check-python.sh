#!/usr/bin/env bash
# Lints, type-checks and checks the format of the Python client.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install-programs.sh python-checks
PATH="${TOOLREEL_TEST_PROGRAMS:-${XDG_CACHE_HOME:-$HOME/.cache}/toolreel-test-programs}/python-checks/bin:$PATH"
cd clients/python
ruff check --no-cache .
ruff format --no-cache --check .
mypy --cache-dir /dev/null

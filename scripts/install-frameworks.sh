#!/usr/bin/env bash
# Installs the agent frameworks of examples/frameworks. What is there already is left alone.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install-programs.sh langgraph
cd examples/frameworks
# Written last, so that an install which was cut short, or is of other versions, is done again.
receipt=node_modules/.installed-lock.json
cmp -s package-lock.json "$receipt" && exit
npm ci --ignore-scripts --no-audit --no-fund
cp package-lock.json "$receipt"

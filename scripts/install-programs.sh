#!/usr/bin/env bash
# Installs the real services and clients that the tests drive, from conda-forge, each in a folder of its own under
# TOOLREEL_TEST_PROGRAMS. Name some to install only those. What is there already is left alone.
set -euo pipefail

declare -A packages=(
  [gitea]='gitea=1.25'
  [seaweedfs]='seaweedfs=4.18'
  [boto3]='boto3'
  [meilisearch]='meilisearch=1.5'
  [prometheus]='prometheus=2.34'
  [python-checks]='ruff=0.16 mypy=1.20'
  [vault]='vault=2.0'
  [langgraph]='langgraph=1.1 langchain-openai'
  [kubernetes]='etcd kubernetes-server=1.34 kubernetes-client=1.34'
)
folder="${TOOLREEL_TEST_PROGRAMS:-${XDG_CACHE_HOME:-$HOME/.cache}/toolreel-test-programs}"
(($# > 0)) || set -- "${!packages[@]}"

for name in "$@"; do
  if [[ -z "${packages[$name]:-}" ]]; then
    echo "There is no program \"$name\". Choose from: ${!packages[*]}" >&2
    exit 2
  fi
  # Written last, so that an install which was cut short, or is of other versions, is done again.
  receipt="$folder/$name/installed.txt"
  [[ -f "$receipt" && "$(<"$receipt")" == "${packages[$name]}" ]] && continue
  if ! command -v micromamba >/dev/null; then
    echo "micromamba is needed to install $name from conda-forge. Install it, put it on the PATH, and run this again." >&2
    exit 1
  fi
  echo "Installing $name in $folder/$name"
  rm -rf "${folder:?}/$name"
  read -ra wanted <<<"${packages[$name]}"
  micromamba create --yes --quiet --prefix "$folder/$name" --channel conda-forge "${wanted[@]}"
  echo "${packages[$name]}" >"$receipt"
done

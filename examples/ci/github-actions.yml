# Copy to .github/workflows/evals.yml. It expects toolreel among the project's devDependencies.
name: evals

on:
  pull_request: # never pull_request_target, which would hand the secrets to a fork's code
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: evals-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  smoke:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 20
    env:
      HAS_KEY: ${{ secrets.OPENAI_API_KEY != '' }}
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: actions/setup-node@v5
        with: { node-version: 24 }
      - run: npm ci && echo "$PWD/node_modules/.bin" >> "$GITHUB_PATH"
      - name: Gate the cheap cases
        if: env.HAS_KEY == 'true'
        run: toolreel eval --tag smoke --max-usd 2 --out runs/smoke
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }} # tools are replayed, so they need no key
      # A fork gets no secrets. This config is the usual one with `replay: recorded` on the model.
      - name: Gate the cheap cases offline
        if: env.HAS_KEY != 'true'
        run: toolreel eval --config toolreel.offline.yaml --tag smoke --no-judge --trials 1 --no-baseline --out runs/smoke
        env:
          OPENAI_API_KEY: unused
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with: { name: smoke, path: runs/smoke }

  shard:
    if: github.event_name != 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: actions/setup-node@v5
        with: { node-version: 24 }
      - run: npm ci && echo "$PWD/node_modules/.bin" >> "$GITHUB_PATH"
      - run: toolreel run --shard ${{ matrix.shard }}/${{ strategy.job-total }} --max-usd 10 --out runs/shard
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      # A miss fails the step above, and the report should still show it.
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: runs/shard
          include-hidden-files: true
          overwrite: true

  gate:
    needs: shard
    if: ${{ !cancelled() && needs.shard.result != 'skipped' }}
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: actions/setup-node@v5
        with: { node-version: 24 }
      - run: npm ci && echo "$PWD/node_modules/.bin" >> "$GITHUB_PATH"
      - uses: actions/download-artifact@v5
        with: { pattern: shard-*, path: shards }
      - run: toolreel merge shards/* --out runs/all
      - name: Grade, top up what the gate wants confirmed, and gate
        run: toolreel eval --resume runs/all --max-usd 10
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with: { name: nightly, path: runs/all, overwrite: true }

name: airlock

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 2 * * *"

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    env:
      DO_NOT_TRACK: "1"
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0  # the tests of upgrading install earlier releases
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - name: Install system packages
        run: sudo .ci/packages
      - name: Test
        run: ${{ github.event_name == 'schedule' && '.ci/full' || '.ci/run' }}

  review:
    if: ${{ github.event_name == 'pull_request' }}
    runs-on: ubuntu-latest
    defaults:
      run:
        shell: bash
    env:
      DO_NOT_TRACK: "1"
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - name: Install Airlock
        run: pip install .
      # The checkout is the pull request merged into its base, so its first parent is that base as it is now.
      - name: Review
        run: airlock review --base HEAD^1 >> "$GITHUB_STEP_SUMMARY"
      - name: Build
        if: ${{ !cancelled() }}
        run: dbt build
      - name: Prove
        if: ${{ !cancelled() }}
        run: |
          printf '\n## Can the rules fail?\n\n' >> "$GITHUB_STEP_SUMMARY"
          airlock prove | sed 's/^/    /' | tee -a "$GITHUB_STEP_SUMMARY"

name: airlock

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    env:
      DO_NOT_TRACK: "1"
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Test
        run: scripts/test
      - name: Slow tests
        run: scripts/test -m slow --dist load

  review:
    if: ${{ github.event_name == 'pull_request' }}
    runs-on: ubuntu-latest
    defaults:
      run:
        shell: bash
    env:
      DO_NOT_TRACK: "1"
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v5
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

name: Nightly

on:
  schedule: [{ cron: "17 2 * * *" }]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  nox:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix: { session: [tests, release, bench] }
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - run: sudo .ci/prepare && ci/nox -s "$SESSION"
        env:
          SESSION: ${{ matrix.session }}

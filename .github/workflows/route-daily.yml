# This workflow's token can write, so it runs only the default branch's code. It reads pull requests
# but never runs their code.
#
# After 60 days without activity in a public repository, GitHub disables a workflow that has a
# schedule, with all its triggers. The schedule is in this file so that route.yml keeps running.
name: Route daily

on:
  schedule:
    - cron: "17 5 * * *"

permissions:
  checks: read
  contents: read
  issues: write
  pull-requests: write
  statuses: read

jobs:
  route:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - run: ci/nox -s route
        env:
          GITHUB_TOKEN: ${{ github.token }}

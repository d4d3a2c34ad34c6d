# This can write, so it runs only the default branch's code. It reads pull requests as data.
name: Route

on:
  workflow_run: { workflows: [Pull request], types: [completed] }
  schedule: [{ cron: "17 5 * * *" }]

permissions:
  checks: read
  contents: read
  issues: write
  pull-requests: write
  statuses: read

concurrency: route-${{ github.event.workflow_run.head_sha }}

jobs:
  route:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with: { fetch-depth: 0 }
      - run: ci/nox -s route -- --head "$HEAD"
        env:
          GITHUB_TOKEN: ${{ github.token }}
          HEAD: ${{ github.event.workflow_run.head_sha }}

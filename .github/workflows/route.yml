# This workflow's token can write, so it runs only the default branch's code. It reads pull requests
# but never runs their code.
name: Route

on:
  # Add the name of any other workflow that checks pull requests.
  workflow_run:
    workflows: [Pull request, Full tests]
    types: [completed]
  # CI outside GitHub Actions reports through one of these two.
  check_suite:
    types: [completed]
  status:
  # A push to the default branch can put pull requests in conflict, and they get no event for that.
  push:
    branches: [main]

permissions:
  checks: read
  contents: read
  issues: write
  pull-requests: write
  statuses: read

concurrency: route-${{ github.event.workflow_run.head_sha || github.event.check_suite.head_sha || github.event.sha }}

jobs:
  route:
    if: github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - if: github.event_name != 'push'
        run: ci/nox -s route -- --head "$HEAD"
        env:
          GITHUB_TOKEN: ${{ github.token }}
          HEAD: ${{ github.event.workflow_run.head_sha || github.event.check_suite.head_sha || github.event.sha }}
      - if: github.event_name == 'push'
        run: ci/nox -s route -- --conflicting
        env:
          GITHUB_TOKEN: ${{ github.token }}

# This workflow runs the pull request's code, so its token is read-only. Anything that needs write
# access is in route.yml.
#
# For a required check, GitHub looks only at the latest run of each workflow. So every run of this
# one must report `review`, and the tests that an approval starts are in full-tests.yml.
name: Pull request

on:
  pull_request:
    types: [opened, edited, reopened, synchronize, ready_for_review, converted_to_draft]

permissions:
  contents: read

jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      - run: sudo .ci/prepare
      - run: >-
          ci/nox -s review -- --base "origin/$GITHUB_BASE_REF" --annotations
          --pull-request "$GITHUB_EVENT_PATH" --markdown "$GITHUB_STEP_SUMMARY"

# This runs the pull request's code, so it has no token that can write. route.yml does the writing.
name: Pull request

on:
  pull_request:
    types: [opened, edited, reopened, synchronize, ready_for_review, converted_to_draft]
  pull_request_review:
    types: [submitted, dismissed]

permissions:
  contents: read

# A skipped job counts as a required check that has passed, so it must not have that check's name.
jobs:
  review:
    name: ${{ github.event_name == 'pull_request' && 'review' || 'no review' }}
    if: github.event_name == 'pull_request'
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

  full-tests:
    name: ${{ github.event.review.state == 'approved' && 'full-tests' || 'no full-tests' }}
    if: github.event.review.state == 'approved'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: sudo .ci/prepare && .ci/run

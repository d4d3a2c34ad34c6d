# This workflow runs the pull request's code, so its token is read-only. Anything that needs write
# access is in route.yml.
#
# Every review starts this workflow, even one that only comments, and for a required check GitHub
# looks only at the latest run. So each run after an approval must report `full-tests` again.
name: Full tests

on:
  pull_request_review:
    types: [submitted, dismissed]

permissions:
  contents: read

# A review that arrives while the tests are running waits for their result.
concurrency: full-tests-${{ github.event.pull_request.head.sha }}

jobs:
  plan:
    name: plan full-tests
    runs-on: ubuntu-latest
    permissions:
      checks: read
      pull-requests: read
    outputs:
      tests: ${{ steps.plan.outputs.tests }}
    steps:
      - id: plan
        shell: bash
        env:
          GH_TOKEN: ${{ github.token }}
          HEAD: ${{ github.event.pull_request.head.sha }}
          NUMBER: ${{ github.event.pull_request.number }}
          STATE: ${{ github.event.review.state }}
        run: |
          list() { gh api --paginate "repos/$GITHUB_REPOSITORY/$1" --jq "$2"; }
          approvals=$(list "pulls/$NUMBER/reviews" \
            '.[] | select(.state == "APPROVED" and .commit_id == env.HEAD) | .id')
          latest=$(list "commits/$HEAD/check-runs?check_name=full-tests" \
            '.check_runs[] | "\(.id) \(.conclusion)"' | sort -n | tail -n 1)
          if [[ $STATE == approved ]]; then
            echo tests=run
          elif [[ $approvals && $latest == *" success" ]]; then
            echo tests=passed
          elif [[ $approvals ]]; then
            echo tests=run
          fi >> "$GITHUB_OUTPUT"

  # GitHub counts a skipped job as passed. So when this job is skipped, it must not have the name of
  # the required check.
  tests:
    needs: plan
    name: ${{ needs.plan.outputs.tests && 'full-tests' || 'no full-tests' }}
    if: needs.plan.outputs.tests
    runs-on: ubuntu-latest
    steps:
      - if: needs.plan.outputs.tests == 'passed'
        run: echo "The tests have already passed for this commit."
      - if: needs.plan.outputs.tests != 'passed'
        uses: actions/checkout@v5
        with:
          persist-credentials: false
      - if: needs.plan.outputs.tests != 'passed'
        run: |
          sudo .ci/prepare
          .ci/run

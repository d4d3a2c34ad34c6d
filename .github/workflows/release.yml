# Publishes axletree and its plugins. On PyPI, the trusted publisher of each project must be this
# workflow with the environment `pypi-PROJECT`. They cannot share an environment, because PyPI lets
# one workflow and environment be the pending publisher of only one new project.
name: Release

on:
  push: { tags: ["v*"] }

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - run: sudo .ci/prepare && ci/nox -s release
      - uses: actions/upload-artifact@v4
        with: { name: dist, path: dist/ }
      - uses: actions/upload-artifact@v4
        with: { name: symbols, path: dist-symbols/ }

  publish:
    needs: build
    runs-on: ubuntu-latest
    strategy:
      # One project's failure must not cancel another in the middle of its upload.
      fail-fast: false
      matrix: { project: [axletree, axletree-memory, axletree-optimizer] }
    environment: pypi-${{ matrix.project }}
    permissions: { id-token: write }
    steps:
      - uses: actions/download-artifact@v5
        with: { name: dist, path: built/ }
      - name: Take this project's files
        env:
          PROJECT: ${{ matrix.project }}
        run: |
          mkdir dist
          mv built/"${PROJECT//-/_}"-* dist/
      - uses: pypa/gh-action-pypi-publish@release/v1

# On PyPI, add this workflow and the environment `pypi` as the project's trusted publisher.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  ORIGIN: @ORIGIN@
  PROJECT: @PROJECT@

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - run: pipx install "bazelwheel @ $ORIGIN"
      # These Pythons match the project's requires-python. Update them when you change it.
@BUILD_STEPS@
      - run: bazelwheel check --install dist/*.whl
      - uses: actions/upload-artifact@v4
        with: { name: dist, path: dist/ }
      - uses: actions/upload-artifact@v4
        with: { name: symbols, path: dist-symbols/ }

  publish:
    needs: build
    runs-on: ubuntu-latest
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with: { name: dist, path: dist/ }
      - uses: pypa/gh-action-pypi-publish@release/v1

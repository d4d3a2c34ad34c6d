name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

env:
  ORIGIN: @ORIGIN@
  PROJECT: @PROJECT@

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: pipx install "bazelwheel @ $ORIGIN"
      - run: cd "$PROJECT" && bazelwheel bazel test --config=release //...
      - run: bazelwheel build "$PROJECT" -o dist && bazelwheel check --install dist/*.whl

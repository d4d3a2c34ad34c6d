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
    outputs:
      wheels: ${{ steps.list.outputs.wheels }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - run: pipx install "bazelwheel @ $ORIGIN"
      # `platforms` and `pythons` in [tool.bazelwheel] say which wheels this writes.
      - run: bazelwheel build "$PROJECT" -o dist --all
      - run: bazelwheel check --install dist/*.whl
      - name: Choose a machine and a Python for each wheel
        id: list
        shell: python
        run: |
          import json, os, re, zipfile
          runners = {
              "linux.*aarch64": "ubuntu-24.04-arm",
              "win_": "windows-latest",
              "macosx.*x86_64": "macos-15-intel",
              "macosx": "macos-latest",
              "": "ubuntu-latest",
          }
          wheels = []
          for wheel in sorted(name for name in os.listdir("dist") if name.endswith(".whl")):
              python, abi, platform = wheel.split("-")[-3:]
              info = "{}-{}.dist-info/METADATA".format(*wheel.split("-"))
              metadata = zipfile.ZipFile(f"dist/{wheel}").read(info)
              floors = re.findall(rb"(?m)^Requires-Python:.*[>~]= *3\.(\d+)", metadata)
              minor = max(map(int, [python[3:] or 0, *floors]))
              version = f"3.{minor}{'t' * abi.endswith('t')}" if minor else "3"
              runner = next(runners[pattern] for pattern in runners if re.search(pattern, platform))
              wheels.append({"wheel": wheel, "python": version, "runner": runner})
          with open(os.environ["GITHUB_OUTPUT"], "a") as output:
              print("wheels=" + json.dumps(wheels), file=output)
      - uses: actions/upload-artifact@v4
        with: { name: dist, path: dist/ }
      - uses: actions/upload-artifact@v4
        with: { name: symbols, path: dist-symbols/ }

  test:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.build.outputs.wheels) }}
    runs-on: ${{ matrix.runner }}
    env:
      PYTHON: ${{ matrix.python }}
      WHEEL: dist/${{ matrix.wheel }}
      # This imports the wheel's packages, and runs the project's folder of tests if there is one.
      TEST: |
        python -m pip install "$WHEEL" pytest
        python -I -c '
        import sys, zipfile
        for name in zipfile.ZipFile(sys.argv[1]).namelist():
            top, _, rest = name.partition("/")
            if rest == "__init__.py" or top.endswith((".pyd", ".so")):
                __import__(top.partition(".")[0])
        ' "$WHEEL"
        if [ -d "$PROJECT/tests" ]; then
          # Status 5 means that the folder has no tests for pytest.
          python -I -m pytest --import-mode=append "$PROJECT/tests" || [ $? = 5 ]
        fi
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with: { name: dist, path: dist/ }
      - if: ${{ !contains(matrix.wheel, '-musllinux') }}
        uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - if: ${{ !contains(matrix.wheel, '-musllinux') }}
        shell: bash
        run: sh -ec "$TEST"
      # Docker has no image of a free-threaded Python for musl.
      - if: ${{ contains(matrix.wheel, '-musllinux') && !endsWith(matrix.python, 't') }}
        run: >-
          docker run --rm --volume "$PWD:/work" --workdir /work --env PROJECT --env WHEEL
          "python:$PYTHON-alpine" sh -ec "$TEST"

  publish:
    needs: test
    runs-on: ubuntu-latest
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with: { name: dist, path: dist/ }
      - uses: pypa/gh-action-pypi-publish@release/v1

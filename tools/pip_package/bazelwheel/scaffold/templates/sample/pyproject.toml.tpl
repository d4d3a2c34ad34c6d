@BUILD_SYSTEM@
[project]
name = "demo"
version = "0.1.0"
description = "A native Python package, built with Bazel"
readme = "README.md"
requires-python = ">=3.11"

[tool.bazelwheel]
manylinux = "2_28"

"""The [tool.bazelwheel] table of pyproject.toml."""

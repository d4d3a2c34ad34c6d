"""Reads pyproject.toml: the [tool.bazelwheel] table, and the dynamic fields of [project]."""

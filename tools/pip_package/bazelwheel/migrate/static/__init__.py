"""Reads setup.py and BUILD files without running them. Both have the syntax of Python."""

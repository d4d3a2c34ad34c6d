"""The entry points: the command line, the pip backend, and the programs that Bazel runs.

This is the only code that prints or exits.
"""

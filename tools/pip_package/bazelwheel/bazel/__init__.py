"""Finds or provisions Bazel, runs it, and reads what it built."""

"""What Bazel runs: one module for each kind of action, repository rule and test."""

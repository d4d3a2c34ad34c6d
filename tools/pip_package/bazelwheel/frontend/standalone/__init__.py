"""Programs that Bazel runs on another Python, where bazelwheel cannot be imported."""

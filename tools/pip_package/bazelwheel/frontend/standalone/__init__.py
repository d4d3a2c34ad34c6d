"""Scripts that Bazel rules run on a Python other than bazelwheel's own.

bazelwheel cannot be imported there, so each script stands alone.
"""

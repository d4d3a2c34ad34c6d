"""`bazelwheel repair`, which makes a wheel from any build system portable, with no Bazel."""

# With this, Bazel 7 reads WORKSPACE and needs nothing from a Bazel registry. To use MODULE.bazel
# and the real rule sets, or Bazel 8, delete both this line and WORKSPACE.
common --noenable_bzlmod


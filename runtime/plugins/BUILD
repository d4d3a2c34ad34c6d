# Makes this a package, for defs.bzl.

# Makes the folder of defs.bzl and deps.bzl a package in the distributed copy of the rules.

"""What `build_pip_package` is in a BUILD file: the rule, and the one thing that a rule cannot do."""

load(":build_pip_package.bzl", _rule = "build_pip_package")

visibility("//tools/pip_package")

def build_pip_package(name, **kwargs):
    """Declares the rule, with the files of this package that may be the project's licences."""
    usual = native.glob(["AUTHORS*", "COPYING*", "LICENCE*", "LICENSE*", "NOTICE*"], allow_empty = True)
    _rule(name = name, usual_licenses = usual, **kwargs)

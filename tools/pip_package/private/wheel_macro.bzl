"""What `build_pip_package` is in a BUILD file: the rule, and the things that a rule cannot do."""

load(":build_pip_package.bzl", _rule = "build_pip_package")

visibility("//tools/pip_package")

def build_pip_package(name, **kwargs):
    """Declares the rule, with the files of this package that may be the project's licences.

    Args:
      name: Of the rule.
      **kwargs: Its attributes.
    """
    usual = native.glob(["AUTHORS*", "COPYING*", "LICENCE*", "LICENSE*", "NOTICE*"], allow_empty = True)

    # An attribute has one type, and strip_prefix takes a string or a list.
    if type(kwargs.get("strip_prefix")) == "list":
        kwargs["strip_prefixes"] = kwargs.pop("strip_prefix")
    _rule(name = name, usual_licenses = usual, **kwargs)

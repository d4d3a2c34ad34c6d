"""The `build_pip_package` macro that BUILD files call. It wraps the rule, to do what only a macro can."""

load(":build_pip_package.bzl", _rule = "build_pip_package")

visibility("//tools/pip_package")

def build_pip_package(name, **kwargs):
    """Declares a build_pip_package rule, and passes it the files of this package that look like licences.

    Args:
      name: The name of the target.
      **kwargs: The attributes of the rule.
    """
    usual = native.glob(["AUTHORS*", "COPYING*", "LICENCE*", "LICENSE*", "NOTICE*"], allow_empty = True)

    # strip_prefix accepts a string or a list, but an attribute has only one type, so a list goes to
    # a second attribute.
    if type(kwargs.get("strip_prefix")) == "list":
        kwargs["strip_prefixes"] = kwargs.pop("strip_prefix")
    _rule(name = name, usual_licenses = usual, **kwargs)

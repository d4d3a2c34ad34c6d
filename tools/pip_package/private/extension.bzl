"""Declares under Bzlmod what deps.bzl declares in a WORKSPACE file."""

load(":repositories.bzl", "declare_compilers", "declare_tools")

def _declare(rule, **attributes):
    rule(**attributes)

def _provisioned_impl(module_ctx):
    declare_tools(_declare)
    declare_compilers(_declare)
    return module_ctx.extension_metadata(reproducible = True)

provisioned = module_extension(_provisioned_impl)

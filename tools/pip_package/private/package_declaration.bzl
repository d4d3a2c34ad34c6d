"""A rule that states the name, version and licence of a fetched library, for the SBOM.

Its fields are named like those of rules_license, so that provenance.bzl reads both in the same way.
"""

DeclarationInfo = provider(
    "The attributes of a package_declaration.",
    fields = ["license_expression", "license_text", "package_name", "package_version", "purl"],
)

def _package_declaration_impl(ctx):
    texts = {name: getattr(ctx.attr, name) for name in ["license_expression", "package_name", "package_version", "purl"]}
    return [DeclarationInfo(license_text = ctx.files.license_text, **texts)]

package_declaration = rule(
    implementation = _package_declaration_impl,
    attrs = {
        "license_expression": attr.string(),
        "license_text": attr.label_list(allow_files = True),
        "package_name": attr.string(),
        "package_version": attr.string(),
        "purl": attr.string(),
    },
)

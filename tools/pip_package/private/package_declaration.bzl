"""Says what package a fetched library is, in attributes named like those of rules_license."""

package_declaration = rule(
    implementation = lambda _ctx: [],
    attrs = {
        "license_expression": attr.string(),
        "license_text": attr.label_list(allow_files = True),
        "package_name": attr.string(),
        "package_version": attr.string(),
        "purl": attr.string(),
    },
)

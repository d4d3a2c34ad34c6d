"""The steps from a manifest to a wheel, in order: read_project, link, pack, sbom and assemble.

Bazel runs each step as a cached action. A step is a function with typed keyword arguments, which
reads and writes only the files that they name. It may return lines for the user to see.
"""

STEPS = {
    "validate": "read_project:validate",
    "metadata": "read_project:read_metadata",
    "version_template": "read_project:fill_version_template",
    "link": "link:link",
    "copied_state": "link:find_copied_state",
    "debug_size": "symbol_bundle:measure_debug_info",
    "pack": "pack:pack",
    "sbom": "sbom:write_sbom",
    "assemble": "assemble:write_wheel",
    "pack_symbols": "symbol_bundle:pack_symbols",
    "pack_sources": "symbol_bundle:pack_sources",
    "bundle": "symbol_bundle:write_bundle",
}
"""The module and function of each step, by the name that the rule calls it."""

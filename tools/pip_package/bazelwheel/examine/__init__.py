"""Reads finished wheels, from any build tool, for the commands `check`, `inspect` and `diff`.

All three start from `opened_wheel`. Then `checks` runs the `check_*` modules, `inventory` serves
`inspect`, and `diff` compares two wheels with the `diff_*` and `api_*` modules. `public` holds the
Python call `bazelwheel.check`.

This code runs on any host, so paths inside an archive are handled with `posixpath`.
"""

"""Editable installs (PEP 660), which pick up edits to the sources without another `pip install`.

Each install has a *home* folder in bazelwheel's cache. Inside it, the *site folder* is laid out
like the unpacked wheel, with symlinks to the sources and copies of the files that Bazel built.

- `site_folder` decides how each file appears in the site folder, and puts it there.
- `tree` builds the wheel, and records which source files the build depends on.
- `stub_wheel` makes the small wheel that pip installs, which holds an import hook.
- `hook` is that import hook. It rebuilds on import if one of the recorded files has changed.
"""

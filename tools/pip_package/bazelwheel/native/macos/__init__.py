"""macOS: Mach-O files, install names, code signatures, and the tags that start with "macosx"."""

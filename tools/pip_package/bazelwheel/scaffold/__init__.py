"""`bazelwheel init`, which writes a sample project or the files that an existing one lacks."""

"""`bazelwheel init`: a sample project, or what an existing one lacks."""

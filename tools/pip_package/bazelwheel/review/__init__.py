"""Reviews a branch or a pull request: triages, builds and tests it, and gives a verdict.

Start reading at `steps` for `bazelwheel review`, and at `route` for `bazelwheel route`.
"""

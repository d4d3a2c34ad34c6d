"""Interprets setup.py and BUILD files without running them.

Both have Python's syntax, so they share one interpreter, in `expressions` and `statements`.
Whatever it cannot work out without side effects becomes an `Unknown` from `values`. `setup_script`
and `build_file` adapt the interpreter to each kind of file.
"""

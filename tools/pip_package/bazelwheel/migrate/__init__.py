"""`bazelwheel migrate`, which moves a py_wheel or a setuptools project to bazelwheel.

Start reading at `carry_over`. It has `py_wheel` or `setuptools`, and then `published`, fill in a
`draft`. From that, `wheel_rule` and `pyproject` make the new files, and `summary` makes the
instructions for the user.
"""

"""Migrates a project described by setup.py, setup.cfg and [tool.setuptools].

Start reading at `setup_project`, which calls the other modules in order.
"""

"""Carries over what setup.py, setup.cfg and [tool.setuptools] say."""

"""`bazelwheel migrate`: carries a py_wheel or a setuptools project over to bazelwheel."""


register_toolchains("@bazelwheel//tools/pip_package/toolchains/python:all")

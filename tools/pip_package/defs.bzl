"""The rules of bazelwheel."""

load("//tools/pip_package/private:build_pip_package.bzl", _build_pip_package = "build_pip_package")
load("//tools/pip_package/private:py_extension.bzl", _py_extension = "py_extension")
load("//tools/pip_package/private:py_stubs.bzl", _py_stubs = "py_stubs")
load("//tools/pip_package/private:wheel_test.bzl", _wheel_test = "wheel_test")

build_pip_package = _build_pip_package
py_extension = _py_extension
py_stubs = _py_stubs
wheel_test = _wheel_test

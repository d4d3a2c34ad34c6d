"""The rules that BUILD files load from bazelwheel."""

load("//tools/pip_package/private:cuda_library.bzl", _cuda_library = "cuda_library")
load("//tools/pip_package/private:py_extension.bzl", _py_extension = "py_extension")
load("//tools/pip_package/private:py_generate.bzl", _py_generate = "py_generate")
load("//tools/pip_package/private:py_stubs.bzl", _py_stubs = "py_stubs")
load("//tools/pip_package/private:version_template.bzl", _version_template = "version_template")
load("//tools/pip_package/private:wheel_macro.bzl", _build_pip_package = "build_pip_package")
load("//tools/pip_package/private:wheel_test.bzl", _wheel_test = "wheel_test")

build_pip_package = _build_pip_package
cuda_library = _cuda_library
py_extension = _py_extension
py_generate = _py_generate
py_stubs = _py_stubs
version_template = _version_template
wheel_test = _wheel_test

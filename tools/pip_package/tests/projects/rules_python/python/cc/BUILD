load("//python:private.bzl", "current_py_cc_headers")

package(default_visibility = ["//visibility:public"])

toolchain_type(name = "toolchain_type")

current_py_cc_headers(name = "current_py_cc_headers")

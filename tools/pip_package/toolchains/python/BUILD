load("//tools/pip_package/private:python_toolchains.bzl", "python_toolchains")

python_toolchains()

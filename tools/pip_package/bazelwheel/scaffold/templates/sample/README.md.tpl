# demo

A native Python package, built with Bazel.

```sh
bazelwheel build                    # the wheel, in dist/
bazelwheel build --config dbg       # with debug info, in dist-dbg/
bazelwheel bazel test :wheel_test   # tests against the installed wheel
```

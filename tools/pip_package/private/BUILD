exports_files([
    "copy_wheel.sh.tpl",
    "extension.lds",
    "wheel_test.sh.tpl",
])

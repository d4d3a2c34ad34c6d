exports_files(["locks/runtime-test.lock"])

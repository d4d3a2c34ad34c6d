exports_files(glob(["locks/runtime-*test.lock"]))

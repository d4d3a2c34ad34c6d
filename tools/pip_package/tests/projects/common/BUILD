exports_files(glob(["*.c"]))

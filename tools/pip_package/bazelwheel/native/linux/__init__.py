"""Linux wheels. This is the only package that knows ELF, glibc and manylinux."""

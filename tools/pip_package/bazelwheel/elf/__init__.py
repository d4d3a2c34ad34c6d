"""Reading and editing ELF files, and what manylinux allows of them."""

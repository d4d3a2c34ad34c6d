"""Compiler options for the runtime's own code."""

COPTS = [
    "-Wall",
    "-Wextra",
    "-fvisibility=hidden",
]

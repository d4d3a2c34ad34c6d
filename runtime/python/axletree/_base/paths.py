"""Where a C program finds the installed runtime."""

import os

PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def get_include() -> str:
    """Return the folder to pass as `-I`, for `#include <axletree/c_api.h>`."""
    return os.path.join(PACKAGE, "include")


def get_library_dir() -> str:
    """Return the folder of the runtime's library, to pass as `-L` and as a run-time search path."""
    return os.path.join(PACKAGE, "lib")

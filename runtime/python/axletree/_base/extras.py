"""Loading the packages that only some features need."""

import importlib
from typing import Any

from axletree.errors import FailedPreconditionError


def import_extra(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise FailedPreconditionError(
            f"cannot import {module} ({error}); install axletree with its extra [{extra}]"
        ) from None

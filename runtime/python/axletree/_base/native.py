"""Setting the bindings up, and the synchronous context that runs ops unless another is chosen."""

import threading
from typing import Any, TypeAlias

from axletree import _core, errors

Attrs: TypeAlias = tuple[tuple[str, Any], ...]
Callee: TypeAlias = str | _core.Function

DEFAULT_CPU_DEVICES = 2

_ERROR_TYPES = {kind.code: kind for kind in errors.Error.__subclasses__()}


def error_type(code: int) -> type[errors.Error]:
    return _ERROR_TYPES.get(code, errors.InternalError)


class _Caught(threading.local):
    """What a callback raised, while its status is on the way back through the core."""

    error: BaseException | None = None
    message = ""


_caught = _Caught()


def _to_status(error: BaseException) -> tuple[int, str]:
    if isinstance(error, errors.Error):
        code, text = error.code, str(error)
    else:
        code, text = errors.InternalError.code, f"{type(error).__name__}: {error}"
    # One that a status describes in full is made anew, with what the core adds to its message.
    _caught.error = None if type(error) is error_type(code) else error
    _caught.message = text.encode(errors="replace").decode().replace("\0", " ")
    return code, _caught.message


def _to_exception(code: int, message: str) -> BaseException:
    error, _caught.error = _caught.error, None
    return error if error is not None and _caught.message in message else error_type(code)(message)


_core.set_error_translation(_to_exception, _to_status)

default_context = _core.Context.immediate(_core.Options(False, DEFAULT_CPU_DEVICES, True))
execute = default_context.execute

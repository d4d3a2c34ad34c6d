"""Setting the bindings up, and the synchronous context that runs ops unless another is chosen."""

from typing import Any, TypeAlias

from axletree import _core, errors

Attrs: TypeAlias = tuple[tuple[str, Any], ...]
Callee: TypeAlias = str | _core.Function

DEFAULT_CPU_DEVICES = 2

_ERROR_TYPES = {kind.code: kind for kind in errors.Error.__subclasses__()}


def error_type(code: int) -> type[errors.Error]:
    return _ERROR_TYPES.get(code, errors.InternalError)


_core.set_error_types(error_type)

default_context = _core.Context.immediate(_core.Options(False, DEFAULT_CPU_DEVICES, True))
execute = default_context.execute

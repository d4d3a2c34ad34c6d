"""The context that runs every op of the process."""

from axletree import _core, errors

_ERROR_TYPES = {kind.code: kind for kind in errors.Error.__subclasses__()}
_core.set_error_types(lambda code: _ERROR_TYPES.get(code, errors.InternalError))

execute = _core.Context().execute

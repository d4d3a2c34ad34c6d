"""Device names, packed tensors, and devices of your own."""

from collections.abc import Sequence
from typing import overload

from axletree import _core
from axletree._state.variable import Variable, source_of, with_resource
from axletree._tensors.scope import Step, current_context, current_scope
from axletree._tensors.tensor import Tensor, handle_of, tensor_of
from axletree.devices._custom import CustomDevice, DeviceOp
from axletree.devices._parallel import ParallelDevice, cross_sum
from axletree.errors import InvalidArgumentError

__all__ = [
    "CustomDevice",
    "DeviceOp",
    "ParallelDevice",
    "cross_sum",
    "matches",
    "merge",
    "pack",
    "same_address_space",
]


def merge(first: str, second: str = "", /) -> str:
    """Return the fields of both names, in canonical form. Fields that conflict are an error."""
    return _core.merge_names(first, second)


def matches(constraint: str, name: str, /) -> bool:
    """Say whether `name` has every field that `constraint` fixes."""
    return _core.name_matches(constraint, name)


def same_address_space(first: str, second: str, /) -> bool:
    """Say whether both names fix the job, the replica and the task, and agree in them."""
    return _core.same_address_space(first, second)


@overload
def pack(members: Sequence[Tensor], /) -> Tensor: ...
@overload
def pack(members: Sequence[Variable], /) -> Variable: ...
def pack(members: Sequence[Tensor | Variable], /) -> Tensor | Variable:
    """Join tensors, or variables, of one type and shape. An op gets the one on its own device."""
    members = list(members)
    variables = [x for x in members if isinstance(x, Variable)]
    if not variables:
        return _pack([tensor_of("pack", x) for x in members], Tensor)
    if len(variables) < len(members) or len({(x.dtype, x.partial_shape) for x in variables}) > 1:
        raise InvalidArgumentError(f"pack: {members} are not variables of one type and shape")
    resources = [source_of("pack", x) for x in variables]
    return with_resource(variables[0], _pack(resources, type(resources[0])))


def _pack(members: list[Tensor], kind: type[Tensor]) -> Tensor:
    scope = current_scope()
    packed = kind(_core.pack(current_context(), list(map(handle_of, members))))
    scope.record(Step("pack", members), [packed])  # So that a gradient through it is an error.
    return packed

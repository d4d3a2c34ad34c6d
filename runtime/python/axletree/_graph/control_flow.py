"""Branches and loops that depend on a tensor. They become ops only when traced."""

from collections.abc import Callable, Sequence
from typing import Any

from axletree._base.native import Attrs, Callee
from axletree._base.nests import Structure, flatten, flatten_like, unflatten
from axletree._base.shapes import TensorSpec
from axletree._core import DType, Handle
from axletree._graph.function import Function
from axletree._graph.trace import Body, InliningTrace, has_effect
from axletree._ops.creation import asarray
from axletree._tensors.dispatch import apply, apply_all, identity
from axletree._tensors.operands import as_tensor
from axletree._tensors.scope import Override, Scope, current_scope, is_tracing
from axletree._tensors.tensor import Tensor, TensorLike, check_like, detached, handle_of, spec_of
from axletree.errors import FailedPreconditionError, InvalidArgumentError


def cond(
    predicate: TensorLike | bool,
    if_true: Callable[..., Any],
    if_false: Callable[..., Any],
    /,
    *operands: Any,
) -> Any:
    """Return `if_true(*operands)` if the predicate holds, and otherwise `if_false(*operands)`.

    Both return tensors or numbers of the same types, nested alike. Only one of them runs.
    """
    test = _as_predicate("cond", predicate)
    if isinstance(test, bool) or not is_tracing():
        results, structure = _results((if_true if test else if_false)(*operands))
        return unflatten(structure, results)
    blocks = [Body(_BlockTrace(name)) for name in ("if_true", "if_false")]
    with blocks[0]:
        first, structure = _results(if_true(*operands))
    with blocks[1]:
        second = _results_like(
            "cond: the result of if_false", if_false(*operands), first, structure
        )
    captures = _shared_captures(blocks)
    attrs = (
        ("T", _types(captures)),
        ("U", _types(first)),
        ("then", _as_attr(blocks[0].finish(first, captures))),
        ("else", _as_attr(blocks[1].finish(second, captures))),
    )
    return unflatten(structure, apply_all("cond", [test, *captures], attrs))


def while_loop(condition: Callable[[Any], Any], body: Callable[[Any], Any], state: Any, /) -> Any:
    """Repeat `state = body(state)` for as long as `condition(state)` holds, and return the state.

    The state is a tensor or number, or tuples, lists and dicts of them. Each keeps its type and
    its shape throughout.
    """
    leaves, structure = _results(state)

    def holds(values: Sequence[Tensor]) -> Tensor | bool:
        return _as_predicate("while_loop", condition(unflatten(structure, map(identity, values))))

    def advance(values: Sequence[Tensor]) -> list[Tensor]:
        subject = "while_loop: the result of the body"
        results = _results_like(subject, body(unflatten(structure, values)), leaves, structure)
        for result, initial in zip(results, leaves, strict=True):
            check_like(result, initial, subject)
        return results

    if not is_tracing():
        current = list(map(identity, leaves))
        while holds(current):
            current = advance(current)
        return unflatten(structure, current)
    blocks = [Body(_BlockTrace(name)) for name in ("condition", "body")]
    parameters = [[block.parameter(spec_of(x)) for x in leaves] for block in blocks]
    with blocks[0]:
        test = [_as_result(holds(parameters[0]))]
    with blocks[1]:
        results = advance(list(map(detached, parameters[1])))
    captures = _shared_captures(blocks)
    attrs = (
        ("T", _types(leaves)),
        ("U", _types(captures)),
        ("condition", _as_attr(blocks[0].finish(test, parameters[0] + captures))),
        ("body", _as_attr(blocks[1].finish(results, parameters[1] + captures))),
    )
    return unflatten(structure, apply_all("while_loop", leaves + captures, attrs))


def function_in(attr: Handle) -> Function:
    """Read one of the functions that a branch or a loop holds."""
    return Function.from_bytes(attr.to_bytes())


class _BlockTrace(InliningTrace):
    """A block of the core has no state, so the variables that it reads are read before it."""

    def __init__(self, name: str, /) -> None:
        super().__init__(name)
        self._outer = current_scope()

    def _run(
        self, callee: Callee, inputs: Sequence[Tensor], attrs: Attrs, scope: Scope
    ) -> list[Handle]:
        if callee == "read_variable":
            with Override(**self._outer._asdict()):
                return [handle_of(self._inside(apply("read_variable", inputs, attrs)))]
        if has_effect(callee, inputs) and callee not in ("cond", "while_loop"):
            raise FailedPreconditionError(
                f"{self.name}: a traced branch or loop cannot change a variable, draw random "
                "numbers or use a queue; do that before or after it"
            )
        return super()._run(callee, inputs, attrs, scope)


def _as_predicate(op: str, value: object) -> Tensor | bool:
    if isinstance(value, bool):
        return value
    tensor = as_tensor(op, value)
    check_like(tensor, TensorSpec((), DType.bool), f"{op}: the condition")
    return tensor


def _results(nest: Any) -> tuple[list[Tensor], Structure]:
    leaves, structure = flatten(nest)
    return list(map(_as_result, leaves)), structure


def _results_like(
    subject: str, nest: Any, likes: list[Tensor], structure: Structure
) -> list[Tensor]:
    results = list(map(_as_result, flatten_like(subject, structure, nest)))
    if _types(results) != _types(likes):
        found, expected = ([x.dtype.name for x in side] for side in (results, likes))
        raise InvalidArgumentError(f"{subject} has the types {found}, expected {expected}")
    return results


def _as_result(leaf: object) -> Tensor:
    return identity(leaf) if isinstance(leaf, Tensor) else asarray(leaf, copy=True)


def _shared_captures(blocks: list[Body]) -> list[Tensor]:
    """Both functions of an op take the same inputs."""
    return list({id(x): x for block in blocks for x in block.captures}.values())


def _types(tensors: Sequence[Tensor]) -> tuple[DType, ...]:
    return tuple(x.dtype for x in tensors)


def _as_attr(function: Function) -> Handle:
    data = function.to_bytes()
    return Handle.from_bytes(DType.uint8, (len(data),), data)

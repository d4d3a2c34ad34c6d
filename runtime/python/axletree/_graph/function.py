"""Functions of the core, which run as one op or, where each op must be seen, node by node."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from axletree import _core
from axletree._base.discovery import load_installed_optimizers
from axletree._base.dtypes import INEXACT, RESOURCE
from axletree._base.native import Attrs
from axletree._base.shapes import TensorSpec, any_spec
from axletree._ops.inputs import as_input
from axletree._state.variable import is_differentiable
from axletree._tensors.dispatch import apply_all, identity, run
from axletree._tensors.scope import Frames, Gradients, Override, Step, current_scope
from axletree._tensors.tensor import Tensor, check_like
from axletree.errors import Error, InvalidArgumentError, NotFoundError

Edge: TypeAlias = tuple[int, int]

# The description of a function that has no gradient, though its nodes have one.
NO_BACKWARD = "This has no backward function."

_MOST_PARTS = 64


class Node(NamedTuple):
    callee: str | Function
    gradient: Function | None
    attrs: Attrs
    sources: list[Edge]
    device: str
    name: str
    frames: Frames


class Function:
    """A computation with fixed inputs and outputs, which needs no Python to run.

    Get one from `function(f).export(...)`, `Graph.to_function` or `load_function`.
    """

    def __init__(self, native: _core.Function, /) -> None:
        self._native = native
        self._parts: dict[tuple[int, ...], Function] = {}

    @staticmethod
    def from_bytes(data: bytes, /) -> Function:
        """Read what `to_bytes` wrote. No code is run."""
        return Function(_core.Function.parse(bytes(memoryview(data))))

    def to_bytes(self) -> bytes:
        """Return the function and all that it calls, as a versioned protobuf message."""
        return self._native.serialize()

    @property
    def name(self) -> str:
        return self._native.name

    @property
    def description(self) -> str:
        return self._native.description

    @property
    def is_stateful(self) -> bool:
        return self._native.is_stateful

    @functools.cached_property
    def inputs(self) -> tuple[TensorSpec, ...]:
        graph = self._native.graph()
        return tuple(
            any_spec(dict(graph.node(number).attrs).get("shape"), dtype, name)
            for number, (name, dtype) in enumerate(self._native.inputs)
        )

    @property
    def output_names(self) -> tuple[str, ...]:
        return tuple(name for name, _ in self._native.outputs)

    def attribute(self, name: str, /) -> str:
        """Return a text that was stored with the function."""
        return self._native.attribute(name)

    def stack(self, node_name: str, /) -> str:
        """Return where a node was made, in the form of a traceback."""
        for node in self._nodes:
            if node.name == node_name:
                return _format(node.frames)
        raise NotFoundError(f"{self.name}: no node is named {node_name!r}")

    def __call__(self, *inputs: object, **attrs: object) -> tuple[Tensor, ...]:
        """Return all the outputs. Keywords set the attributes that nodes left symbolic."""
        _check_count(self, inputs)
        pairs = zip(inputs, self.inputs, strict=True)
        tensors = [as_input(self.name, value, spec.dtype) for value, spec in pairs]
        return tuple(call(self, tensors, tuple(attrs.items())))

    def __reduce__(self) -> tuple[Any, ...]:
        return Function.from_bytes, (self.to_bytes(),)

    def __repr__(self) -> str:
        names = ", ".join(spec.name for spec in self.inputs)
        return f"<Function {self.name}({names}) -> ({', '.join(self.output_names)})>"

    @functools.cached_property
    def _runnable(self) -> _core.Function:
        load_installed_optimizers()
        return self._native.optimize()

    @functools.cached_property
    def _nodes(self) -> list[Node]:
        graph = self._native.graph()
        return [_read_node(graph.node(number)) for number in range(graph.node_count())]

    @functools.cached_property
    def _schedule(self) -> tuple[list[tuple[Node, list[int]]], list[Edge]]:
        """The needed nodes, each with those whose values it is the last to use, and the outputs."""
        needed = part_of(self, tuple(range(output_count(self))))
        outputs, steps = needed._native.output_sources, []
        used = {number for number, _ in outputs}
        for node in reversed(needed._nodes[len(self.inputs) :]):
            sources = {number for number, _ in node.sources}
            steps.append((node, list(sources - used)))
            used |= sources
        return steps[::-1], outputs


def native_of(function: Function) -> _core.Function:
    return function._native


def nodes_of(function: Function) -> list[Node]:
    return function._nodes


def output_count(function: Function) -> int:
    return len(function._native.outputs)


def inputs_used(function: Function) -> set[int]:
    sources = [
        *function._native.output_sources,
        *(e for node in function._nodes for e in node.sources),
    ]
    return {number for number, _ in sources if number < len(function.inputs)}


def part_of(function: Function, outputs: tuple[int, ...]) -> Function:
    """Return a function that computes only the outputs with these indices."""
    if (part := function._parts.get(outputs)) is None:
        if len(function._parts) >= _MOST_PARTS:
            function._parts.clear()
        part = function._parts[outputs] = Function(function._native.prune(outputs))
    return part


def call(
    function: Function,
    inputs: Sequence[Tensor],
    attrs: Attrs = (),
    gradient: Function | None = None,
) -> list[Tensor]:
    """Run or trace a function, and record it. `gradient` is a gradient function to attach to it."""
    scope, native = current_scope(), function._native
    context = scope.runner._native
    if gradient is not None and scope.runner.is_tracing:
        context.add_function(native, gradient._native)
    if not scope.is_recording and not scope.runner.inlines_calls:
        return run(native if scope.runner.is_tracing else function._runnable, inputs, attrs)
    gradient = gradient or _wrap(_core.Op(context, native, (), ()).gradient())
    if gradient is None and function.description != NO_BACKWARD:
        _check_count(function, inputs)
        for x, spec in zip(inputs, function.inputs, strict=True):
            check_like(x, spec, f"{function.name}: input {spec.name!r}")
        is_for_tapes = scope.tapes and not scope.accumulators and not attrs
        outputs = scope.tapes[0]._call_whole(function, inputs) if is_for_tapes else None
        return replay(function, inputs, attrs) if outputs is None else outputs
    outputs = run(native, inputs, attrs)
    has_gradient = [output.dtype in INEXACT for output in outputs]
    backward = gradient and functools.partial(_call_gradient, gradient, has_gradient)
    scope.record(Step(function.name, inputs, backward=backward), outputs)
    return outputs


def replay(function: Function, inputs: Sequence[Tensor], attrs: Attrs = ()) -> list[Tensor]:
    """Apply the needed nodes one by one in the current scope."""
    steps, outputs = function._schedule
    values = {number: [x] for number, x in enumerate(inputs)}
    for number, (node, finished) in enumerate(steps, len(inputs)):
        values[number] = _apply_node(node, [values[n][i] for n, i in node.sources], attrs)
        for spent in finished:
            del values[spent]
    # Each result is a tensor of its own, as it is when the core runs the function.
    results, taken = [], set(map(id, inputs))
    for number, index in outputs:
        y = values[number][index]
        results.append(identity(y) if id(y) in taken and y.dtype is not RESOURCE else y)
        taken.add(id(y))
    return results


def _call_gradient(
    gradient: Function,
    has_gradient: list[bool],
    step: Step,
    gradients: Gradients,
    needed: Sequence[bool],
) -> Gradients:
    inputs = step.inputs
    given = [g for g in itertools.compress(gradients, has_gradient) if g is not None]
    results = call(gradient, [*inputs, *given])
    kept = [g if is_differentiable(x) else None for x, g in zip(inputs, results, strict=False)]
    return [*kept, *results[len(inputs) :], *[None] * (len(inputs) - len(results))]


def _check_count(function: Function, inputs: Sequence[object]) -> None:
    if len(inputs) != len(function.inputs):
        raise InvalidArgumentError(
            f"{function.name}: expected {len(function.inputs)} input(s), got {len(inputs)}"
        )


def _wrap(native: _core.Function | None) -> Function | None:
    return None if native is None else Function(native)


def _read_node(op: _core.Op) -> Node:
    function = _wrap(op.function)
    gradient = function and _wrap(op.gradient())
    notes = op.device, op.node_name, op.frames
    return Node(function or op.name, gradient, op.attrs, op.sources, *notes)


def _apply_node(node: Node, inputs: list[Tensor], outer_attrs: Attrs) -> list[Tensor]:
    attrs = tuple([(name, _bind(value, outer_attrs)) for name, value in node.attrs])

    def apply() -> list[Tensor]:
        if isinstance(node.callee, str):
            return apply_all(node.callee, inputs, attrs)
        return call(node.callee, inputs, attrs, node.gradient)

    if not node.frames and not node.device:
        return apply()
    try:
        device = node.device or current_scope().device
        with Override(device=device, node_name=node.name, frames=node.frames):
            return apply()
    except Error as error:
        origin = f"in node '{node.name}', made at (most recent call last):"
        raise type(error)(f"{error}\n{origin}\n{_format(node.frames)}") from None


def _bind(value: Any, outer_attrs: Attrs) -> Any:
    if not isinstance(value, _core.Symbol):
        return value
    for name, given in outer_attrs:
        if name == value.name:
            return given
    raise InvalidArgumentError(f"attribute {value.name!r} is not set")


def _format(frames: Frames) -> str:
    return "\n".join(f'  File "{file}", line {line}, in {name}' for file, line, name in frames)

"""Functions of the core, which run as one op or, while gradients are recorded, node by node."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

from axletree import _core
from axletree._discovery import load_installed_optimizers
from axletree._dtypes import FLOATS
from axletree._inputs import as_input
from axletree._native import Attrs
from axletree._scope import Frames, Gradients, Override, Step, current_scope
from axletree._shapes import TensorSpec
from axletree._tensor import Tensor, apply_all, run
from axletree._variable import is_differentiable
from axletree.errors import Error, InvalidArgumentError, NotFoundError

Edge: TypeAlias = tuple[int, int]

# The description of a function that has no gradient, though its nodes have one.
NO_BACKWARD = "This has no backward function."


class Node(NamedTuple):
    callee: str | Function
    gradient: Function | None
    attrs: Attrs
    sources: list[Edge]
    control_inputs: list[int]
    device: str
    name: str
    frames: Frames


class Function:
    """A computation with fixed inputs and outputs, which needs no Python to run.

    Get one from `function(f).export(...)`, `Graph.to_function` or `load_function`.
    """

    def __init__(self, native: _core.Function, /) -> None:
        self._native = native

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
            TensorSpec._of(dict(graph.node(number).attrs).get("shape"), dtype, name)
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
        self._check_count(inputs)
        pairs = zip(inputs, self.inputs, strict=True)
        tensors = [as_input(self.name, value, spec.dtype) for value, spec in pairs]
        return tuple(self._call(tensors, tuple(attrs.items())))

    def __repr__(self) -> str:
        names = ", ".join(spec.name for spec in self.inputs)
        return f"<Function {self.name}({names}) -> ({', '.join(self.output_names)})>"

    def _call(
        self, inputs: Sequence[Tensor], attrs: Attrs = (), gradient: Function | None = None
    ) -> list[Tensor]:
        scope = current_scope()
        context = scope.runner._native
        if gradient is not None and scope.runner.is_tracing:
            context.add_function(self._native, gradient._native)
        if not scope.is_recording and not scope.runner.inlines_calls:
            return run(self._native if scope.runner.is_tracing else self._runnable, inputs, attrs)
        gradient = gradient or _wrap(_core.Op(context, self._native, (), ()).gradient())
        if gradient is None and self.description != NO_BACKWARD:
            self._check_inputs(inputs)
            return self._replay(inputs, attrs)
        outputs = run(self._native, inputs, attrs)
        floats = [output.dtype in FLOATS for output in outputs]
        backward = gradient and functools.partial(gradient._as_backward, inputs, floats)
        scope.record(Step(self.name, inputs, backward=backward), outputs)
        return outputs

    @functools.cached_property
    def _runnable(self) -> _core.Function:
        load_installed_optimizers()
        return self._native.optimize()

    def _as_backward(
        self, inputs: Sequence[Tensor], floats: list[bool], gradients: Gradients
    ) -> Gradients:
        given = [g for g, wanted in zip(gradients, floats, strict=True) if wanted and g is not None]
        results = self._call([*inputs, *given])
        kept = [g if is_differentiable(x) else None for x, g in zip(inputs, results, strict=False)]
        return [*kept, *results[len(inputs) :], *[None] * (len(inputs) - len(results))]

    def _check_count(self, inputs: Sequence[object]) -> None:
        if len(inputs) != len(self.inputs):
            raise InvalidArgumentError(
                f"{self.name}: expected {len(self.inputs)} input(s), got {len(inputs)}"
            )

    def _check_inputs(self, inputs: Sequence[Tensor]) -> None:
        self._check_count(inputs)
        for x, spec in zip(inputs, self.inputs, strict=True):
            x._check_like(spec, f"{self.name}: input {spec.name!r}")

    @functools.cached_property
    def _nodes(self) -> list[Node]:
        graph = self._native.graph()
        return [_read_node(graph.node(number)) for number in range(graph.node_count())]

    @functools.cached_property
    def _outputs(self) -> tuple[Edge, ...]:
        return tuple(self._native.output_sources)

    @functools.cached_property
    def _schedule(self) -> Callable[[tuple[Edge, ...]], list[tuple[int, list[int]]]]:
        plan = functools.partial(_plan, self._nodes, len(self.inputs), self._native.effects)
        return functools.lru_cache(maxsize=64)(plan)

    def _replay(
        self, inputs: Sequence[Tensor], attrs: Attrs = (), outputs: tuple[Edge, ...] | None = None
    ) -> list[Tensor]:
        """Apply the nodes one by one in the current scope, as far as some outputs need them."""
        outputs = self._outputs if outputs is None else outputs
        values = {number: [x] for number, x in enumerate(inputs)}
        for number, finished in self._schedule(outputs):
            node = self._nodes[number]
            values[number] = _apply_node(node, [values[n][i] for n, i in node.sources], attrs)
            for spent in finished:
                del values[spent]
        return [values[number][index] for number, index in outputs]


def _wrap(native: _core.Function | None) -> Function | None:
    return None if native is None else Function(native)


def _read_node(op: _core.Op) -> Node:
    function = _wrap(op.function)
    gradient = function and _wrap(op.gradient())
    notes = op.control_inputs, op.device, op.node_name, op.frames
    return Node(function or op.name, gradient, op.attrs, op.sources, *notes)


def _plan(
    nodes: list[Node], input_count: int, effects: list[int], outputs: tuple[Edge, ...]
) -> list[tuple[int, list[int]]]:
    """List the needed nodes in order, each with those whose values it is the last to use."""
    used = {number for number, _ in outputs}
    needed, steps = used | set(effects), []
    for number in reversed(range(input_count, len(nodes))):
        if number in needed:
            sources = {source for source, _ in nodes[number].sources}
            steps.append((number, list(sources - used)))
            used |= sources
            needed.update(sources, nodes[number].control_inputs)
    return steps[::-1]


def _apply_node(node: Node, inputs: list[Tensor], outer_attrs: Attrs) -> list[Tensor]:
    attrs = tuple([(name, _bind(value, outer_attrs)) for name, value in node.attrs])

    def apply() -> list[Tensor]:
        if isinstance(node.callee, str):
            return apply_all(node.callee, inputs, attrs)
        return node.callee._call(inputs, attrs, node.gradient)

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

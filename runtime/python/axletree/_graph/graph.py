"""Graphs, which collect ops as nodes instead of running them."""

import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from types import FrameType

from axletree import _core
from axletree._base.native import Attrs, Callee
from axletree._base.paths import PACKAGE
from axletree._base.shapes import ShapeLike, TensorSpec
from axletree._core import DType, Handle
from axletree._graph.context import AnyContext
from axletree._graph.function import Function
from axletree._tensors.scope import Frames, Override, Scope, current_scope
from axletree._tensors.tensor import Tensor, handle_of, is_traced
from axletree.errors import InvalidArgumentError

_MOST_FRAMES = 8


class Collector(AnyContext):
    """What graphs and traces share."""

    is_tracing = True

    def __init__(self) -> None:
        super().__init__(_core.Context.graph())

    def _change(self, scope: Scope) -> Scope:
        return Scope(runner=self)

    def _may_change(self, x: Tensor) -> bool:
        return is_traced(x) and self._native.source(handle_of(x)) is not None

    def _admit(self, x: Tensor) -> Handle:
        return handle_of(x)

    def _add(
        self, callee: Callee, inputs: Sequence[Tensor], attrs: Attrs, scope: Scope
    ) -> tuple[int, list[Handle]]:
        op = _core.Op(self._native, callee, tuple(map(self._admit, inputs)), attrs)
        op.device, op.node_name = scope.device, scope.node_name
        for frame in scope.frames or _python_stack():
            op.add_frame(*frame)
        for node in scope.control_inputs:
            op.add_control_input(node)
        outputs = op.execute()
        return op.node, outputs

    def _run(
        self, callee: Callee, inputs: Sequence[Tensor], attrs: Attrs, scope: Scope
    ) -> list[Handle]:
        return self._add(callee, inputs, attrs, scope)[1]

    def _placeholder(self, spec: TensorSpec) -> Tensor:
        attrs = ("dtype", spec.dtype), ("shape", spec.shape.lengths)
        return Tensor(self._add("placeholder", (), attrs, Scope(node_name=spec.name))[1][0])

    def _nodes_of(self, op: str, tensors: Sequence[Tensor]) -> list[int]:
        nodes = []
        for tensor, handle in zip(tensors, handles_of(op, tensors), strict=True):
            source = self._native.source(handle)
            if source is None:
                raise InvalidArgumentError(f"{op}: {tensor!r} is not of this graph")
            nodes.append(source[0])
        return nodes


class Graph(Collector):
    """Collects the ops of its `with` blocks, for a `Session` or for `to_function`.

    Their results are traced tensors, each of which also stands for its node. Values enter through
    `placeholder`, and through creation functions such as `asarray` called within the block.
    """

    def placeholder(self, shape: ShapeLike, dtype: DType, name: str = "") -> Tensor:
        """Add a node whose value is fed later."""
        return self._placeholder(TensorSpec(shape, dtype, name))

    def named(self, name: str, /) -> AbstractContextManager[object]:
        """Name the nodes of a `with` block. A name that is taken gets a number."""
        return Override(node_name=name)

    def after(self, *tensors: Tensor) -> AbstractContextManager[object]:
        """Make the nodes of a `with` block run only after these have."""
        nodes = *current_scope().control_inputs, *self._nodes_of("after", tensors)
        return Override(control_inputs=nodes)

    def to_function(
        self,
        name: str,
        inputs: Sequence[Tensor],
        outputs: Sequence[Tensor],
        *,
        body: Sequence[Tensor] | None = None,
        effects: Sequence[Tensor] = (),
        output_names: Sequence[str] | None = None,
        description: str = "",
        attributes: Mapping[str, str] | None = None,
        append_hash: bool = False,
    ) -> Function:
        """Copy the nodes of `body`, or all but the inputs, into a function.

        `effects` run even if no output needs them. `append_hash` gives the name a suffix that
        depends only on the definition.
        """
        op = "to_function"
        native = self._native.to_function(
            name,
            handles_of(op, inputs),
            handles_of(op, outputs),
            None if body is None else self._nodes_of(op, body),
            self._nodes_of(op, effects),
            None if output_names is None else list(output_names),
            description,
            dict(attributes or {}),
            append_hash,
        )
        return Function(native)


def handles_of(op: str, tensors: Sequence[Tensor]) -> list[Handle]:
    for index, tensor in enumerate(tensors):
        if not isinstance(tensor, Tensor):
            raise InvalidArgumentError(f"{op}: entry {index} is {tensor!r}, not a traced tensor")
    return [handle_of(tensor) for tensor in tensors]


def _python_stack() -> Frames:
    """Return the innermost calls that are not in this package."""
    frames: list[tuple[str, int, str]] = []
    frame: FrameType | None = sys._getframe()
    while frame is not None and len(frames) < _MOST_FRAMES:
        code = frame.f_code
        if not code.co_filename.startswith(PACKAGE + os.sep):
            file = code.co_filename.encode(errors="replace").decode()
            frames.append((file, frame.f_lineno or 0, code.co_name))
        frame = frame.f_back
    return tuple(reversed(frames))

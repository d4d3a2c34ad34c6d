"""Traces: graphs that are made to become one function, and the back ends that provide them."""

from collections.abc import Callable, Sequence
from typing import Any, Self

from axletree import _core
from axletree._base.dtypes import RESOURCE
from axletree._base.native import Attrs, Callee
from axletree._base.shapes import ShapeLike, TensorSpec
from axletree._core import DType, Handle
from axletree._graph.function import Edge, Function
from axletree._graph.graph import Collector, handles_of
from axletree._tensors.scope import Scope
from axletree._tensors.tensor import Tensor, detached, handle_of, is_traced, spec_of
from axletree.errors import AlreadyExistsError, FailedPreconditionError, NotFoundError


class Argument(Tensor):
    """Stands for a tensor of the caller, which a function in the core has no way to change."""

    __slots__ = ()


class Trace(Collector):
    """Collects the ops of its `with` blocks, until `finish` turns them into a function.

    Ops that change a variable or a queue run in their order, whether an output needs them or not.
    """

    can_hold_state = False

    def __init__(self, name: str, /) -> None:
        super().__init__()
        self.name = name
        self._parameters: list[Tensor] = []
        self._effects: list[int] = []
        self._is_finished = False
        # Once it is a dict, tensors from outside become inputs: by id, each with its stand-in.
        self._captures: dict[int, tuple[Tensor, Tensor]] | None = None

    def parameter(self, shape: ShapeLike, dtype: DType, name: str = "") -> Tensor:
        """Add the function's next input."""
        return self._parameter(TensorSpec(shape, dtype, name))

    def finish(self, outputs: Sequence[Tensor], /) -> Function:
        """Return the function, and use the trace up."""
        return self._finish(self._parameters, outputs)

    def _parameter(self, spec: TensorSpec) -> Tensor:
        self._parameters.append(self._placeholder(spec))
        return detached(self._parameters[-1])  # Assigning to it must not change the input.

    def _finish(
        self,
        inputs: Sequence[Tensor],
        outputs: Sequence[Tensor],
        output_names: list[str] | None = None,
        description: str = "",
        *,
        append_hash: bool = False,
    ) -> Function:
        self._check_open()
        ends = handles_of("finish", inputs), handles_of("finish", outputs)
        native = self._native.to_function(
            self.name, *ends, None, self._effects, output_names, description, {}, append_hash
        )
        self._is_finished = True
        return Function(native)

    def _check_open(self) -> None:
        if self._is_finished:
            raise FailedPreconditionError(f"the trace {self.name!r} is finished")

    def _add(
        self, callee: Callee, inputs: Sequence[Tensor], attrs: Attrs, scope: Scope
    ) -> tuple[int, list[Handle]]:
        self._check_open()
        node, outputs = super()._add(callee, inputs, attrs, scope)
        if has_effect(callee, inputs):
            self._effects.append(node)
        return node, outputs

    def _may_change(self, x: Tensor) -> bool:
        return type(x) is not Argument and super()._may_change(x)

    def _inside(self, x: Tensor) -> Tensor:
        if self._captures is None or (is_traced(x) and self._native.source(handle_of(x))):
            return x
        if id(x) not in self._captures:
            self._captures[id(x)] = x, self._placeholder(spec_of(x, "captured"))
        return self._captures[id(x)][1]

    def _admit(self, x: Tensor) -> Handle:
        return handle_of(self._inside(x))


class InliningTrace(Trace):
    """Copies the nodes of the functions that it calls, unless they have a gradient function."""

    inlines_calls = True


class Body:
    """Traces a function whose last inputs are the tensors that it captures from outside.

    Ops in its `with` block go to the trace.
    """

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        trace._captures = {}

    def __enter__(self) -> Self:
        self._trace.__enter__()
        return self

    def __exit__(self, *exception: object) -> None:
        self._trace.__exit__(*exception)

    def parameter(self, spec: TensorSpec) -> Tensor:
        return self._trace._parameter(spec)

    def inside(self, x: Tensor) -> Tensor:
        """Return `x` if it is of this trace, and otherwise capture it and return its stand-in."""
        return self._trace._inside(x)

    def source(self, x: Tensor) -> Edge | None:
        return self._trace._native.source(handle_of(x))

    @property
    def captures(self) -> list[Tensor]:
        return [outer for outer, _ in (self._trace._captures or {}).values()]

    def finish(
        self, outputs: Sequence[Tensor], inputs: Sequence[Tensor] | None = None, **options: Any
    ) -> Function:
        """`inputs` can put the parameters and captures in another order, or add captures."""
        results = list(map(self.inside, outputs))
        given = [*self._trace._parameters, *self.captures] if inputs is None else inputs
        return self._trace._finish(list(map(self.inside, given)), results, **options)


def has_effect(callee: Callee, inputs: Sequence[Tensor]) -> bool:
    if isinstance(callee, _core.Function):
        return callee.is_stateful
    return callee != "read_variable" and any(x.dtype is RESOURCE for x in inputs)


_backends: dict[str, Callable[[str], Trace]] = {"graph": Trace, "inline": InliningTrace}
_default_backend = "graph"


def register_backend(name: str, make_trace: Callable[[str], Trace], /) -> None:
    """Add a way to trace, such as a subclass of `Trace`. It is called with the function's name."""
    if _backends.setdefault(name, make_trace) is not make_trace:
        raise AlreadyExistsError(f"a tracing back end is already named {name!r}")


def set_default_backend(name: str, /) -> None:
    """Choose the back end of `new_trace` and of `axletree.function`, for the whole process."""
    global _default_backend
    _backend(name)
    _default_backend = name


def new_trace(name: str, /, *, backend: str | None = None) -> Trace:
    """Start a trace that will become a function of this name."""
    return _backend(_default_backend if backend is None else backend)(name)


def _backend(name: str) -> Callable[[str], Trace]:
    if name not in _backends:
        raise NotFoundError(f"no tracing back end is named {name!r}; there are {sorted(_backends)}")
    return _backends[name]

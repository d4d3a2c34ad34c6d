"""What the `with` blocks around an op have chosen: who runs it, where, and who watches."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import TYPE_CHECKING, NamedTuple, Protocol, Self, TypeAlias

from axletree import _core
from axletree._cancellation import Cancellation
from axletree._native import Attrs, Callee, default_context
from axletree.errors import Error, FailedPreconditionError

if TYPE_CHECKING:
    from axletree._tensor import Tensor

Frames: TypeAlias = tuple[tuple[str, int, str], ...]
Gradients: TypeAlias = Sequence["Tensor | None"]


class Step(NamedTuple):
    """One op, as tapes and accumulators see it. A primitive has `attrs` instead of rules."""

    name: str
    inputs: Sequence[Tensor]
    attrs: Attrs | None = None
    backward: Callable[[Gradients], Gradients] | None = None
    forward: Callable[[Gradients], Gradients] | None = None
    # Whether `backward` gets zeros for an output without a gradient. None leaves it to the caller.
    materialize: bool | None = True


class Recorder(Protocol):
    def _record(self, step: Step, outputs: Sequence[Tensor]) -> None: ...


class Runner:
    """Takes ops to a context of the core."""

    is_tracing = False
    can_hold_state = True
    inlines_calls = False

    def __init__(self, native: _core.Context) -> None:
        self._native = native

    def _run(
        self, callee: Callee, inputs: Sequence[Tensor], attrs: Attrs, scope: Scope
    ) -> list[_core.Handle]:
        op = _core.Op(self._native, callee, tuple([x._handle for x in inputs]), attrs)
        if scope.device:
            op.device = scope.device
        if scope.cancellation is not None:
            op.set_cancellation(scope.cancellation.native)
        return op.execute()

    def _drain(self) -> None:
        """Finish pending work, and leave its error for later ops to raise."""
        # A component of a parallel op is itself part of that work.
        if current_scope().cancellation is None:
            with contextlib.suppress(Error):
                self._native.wait()


DEFAULT_RUNNER = Runner(default_context)


class Scope(NamedTuple):
    runner: Runner = DEFAULT_RUNNER
    device: str = ""
    tapes: tuple[Recorder, ...] = ()
    accumulators: tuple[Recorder, ...] = ()  # The outermost is first.
    cancellation: Cancellation | None = None

    # For the nodes of a graph. Without frames, a node gets those of the Python stack.
    node_name: str = ""
    frames: Frames | None = None
    control_inputs: tuple[int, ...] = ()

    outer: Scope | None = None
    opened_by: object = None

    @property
    def is_recording(self) -> bool:
        return bool(self.tapes or self.accumulators)

    def record(self, step: Step, outputs: Sequence[Tensor]) -> None:
        # A tangent may be computed from the outputs, so those who will see that are told first.
        for recorder in self.tapes + self.accumulators:
            recorder._record(step, outputs)


# Outside every block, where ops take a short cut.
PLAIN = Scope()

_current = ContextVar("axletree.scope", default=PLAIN)
current_scope = _current.get


class Block:
    """A context manager that changes the scope of its thread or task. It keeps no state."""

    def _change(self, scope: Scope) -> Scope:
        raise NotImplementedError

    def __enter__(self) -> Self:
        scope = current_scope()
        _current.set(self._change(scope)._replace(outer=scope, opened_by=self))
        return self

    def __exit__(self, *exception: object) -> None:
        scope = current_scope()
        if scope.opened_by is not self or scope.outer is None:
            raise FailedPreconditionError(
                f"{type(self).__name__}: blocks must end in the reverse of the order they began in"
            )
        _current.set(scope.outer)


class Override(Block):
    """Sets fields of the scope."""

    def __init__(self, **fields: object) -> None:
        self._fields = fields

    def _change(self, scope: Scope) -> Scope:
        return scope._replace(**self._fields)  # type: ignore[arg-type]


def unrecorded() -> Block:
    return Override(tapes=(), accumulators=())

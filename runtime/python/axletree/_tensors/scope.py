"""What the `with` blocks around an op have chosen: who runs it, where, and who watches."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple, Protocol, Self, TypeAlias

from axletree import _core
from axletree._base.cancellation import Cancellation
from axletree._base.native import Attrs, Callee, default_context
from axletree._tensors.tensor import Tensor, handle_of, is_traced
from axletree.errors import Error, FailedPreconditionError

Frames: TypeAlias = tuple[tuple[str, int, str], ...]
Gradients: TypeAlias = Sequence[Tensor | None]


class Step(NamedTuple):
    """One op, as tapes and accumulators see it. A primitive has `attrs` instead of rules."""

    name: str
    inputs: Sequence[Tensor]
    attrs: Attrs | None = None
    # It gets the step, the gradients of the outputs, and which inputs need one.
    backward: Callable[[Step, Gradients, Sequence[bool]], Gradients] | None = None
    forward: Callable[[Gradients], Gradients] | None = None
    # Whether `backward` gets zeros for an output without a gradient. None leaves it to the caller.
    materialize: bool | None = True


class Recorder(Protocol):
    def _record(self, step: Step, outputs: Sequence[Tensor]) -> None: ...


class Tape(Recorder, Protocol):
    def _call_whole(self, function: Any, inputs: Sequence[Tensor]) -> list[Tensor] | None:
        """Run a function as one step for all active tapes, or else return None."""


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

    def _may_change(self, x: Tensor) -> bool:
        """Say whether assigning to a part of `x` has the same effect here as it has when eager."""
        return True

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
    tapes: tuple[Tape, ...] = ()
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
        for recorder in (*self.tapes, *self.accumulators):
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


def may_change(x: Tensor) -> bool:
    return current_scope().runner._may_change(x)


def current_context() -> _core.Context:
    return current_scope().runner._native


def is_tracing() -> bool:
    return current_scope().runner.is_tracing


def is_of_current_trace(x: Tensor) -> bool:
    return is_traced(x) and is_tracing() and current_context().source(handle_of(x)) is not None


def is_outside_trace(recorder: Recorder) -> bool:
    """Say whether a tape or accumulator is active, but around the trace that is being made."""
    scope: Scope | None = current_scope()
    runner = current_scope().runner
    while scope is not None and recorder not in (*scope.tapes, *scope.accumulators):
        scope = scope.outer
    return scope is not None and runner.is_tracing and scope.runner is not runner


def unrecorded() -> Block:
    return Override(tapes=(), accumulators=())

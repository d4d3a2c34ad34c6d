"""Reverse-mode differentiation."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any

from axletree._autodiff.functions import FunctionRecording
from axletree._base.dtypes import INEXACT
from axletree._base.nests import flatten, flatten_like, unflatten
from axletree._graph.trace import Argument, Trace
from axletree._ops.creation import ones_like, zeros_like
from axletree._ops.inputs import as_input
from axletree._state.variable import source_of
from axletree._tensors.notes import snapshot
from axletree._tensors.scope import (
    Block,
    Gradients,
    Override,
    Runner,
    Scope,
    current_scope,
    is_of_current_trace,
    is_outside_trace,
)
from axletree._tensors.tensor import Tensor, check_like, tensor_of
from axletree.errors import FailedPreconditionError


class GradientTape(Block):
    """Records the ops of its `with` blocks that depend on a watched tensor or trainable variable.

    An ordinary tape gives gradients once, and frees what it saved as it does. A persistent one
    gives them any number of times.
    """

    def __init__(self, *, persistent: bool = False) -> None:
        self._persistent = bool(persistent)
        self._recording = FunctionRecording()
        # These are the traces or contexts in which it last recorded, and was last told to watch.
        self._recorded_in: Runner | None = None
        self._watched_in: Runner | None = None

    @property
    def persistent(self) -> bool:
        return self._persistent

    def _change(self, scope: Scope) -> Scope:
        if self._recording in scope.tapes:
            raise FailedPreconditionError("GradientTape: it is already recording")
        self._recorded_in = scope.runner
        return scope._replace(tapes=(*scope.tapes, self._recording))

    def paused(self) -> AbstractContextManager[object]:
        """Record nothing during a `with` block."""
        scope = current_scope()
        if scope.runner.is_tracing and self._recording not in scope.tapes:
            raise FailedPreconditionError(
                "paused: the tape is outside the function being traced; use stop_gradient"
            )
        return Override(tapes=tuple(tape for tape in scope.tapes if tape is not self._recording))

    def watch(self, tensors: Any, /) -> None:
        """Watch a tensor or variable, or tuples, lists and dicts of them. Integers do not count."""
        if is_outside_trace(self._recording):
            raise _across_trace("watch")
        self._watched_in = current_scope().runner
        for leaf in flatten(tensors)[0]:
            source = source_of("watch", leaf)
            if leaf.dtype in INEXACT:
                self._recording.watch(source)

    def gradient(
        self,
        targets: Any,
        sources: Any,
        seeds: Any = None,
        *,
        zeros: bool = False,
        materialize: bool = True,
    ) -> Any:
        """Return the gradient of the sum of the targets for each source, nested as they are.

        `seeds` weigh the targets. A source that they do not depend on gets None, or with `zeros`
        zeros. Without `materialize`, a custom backward function gets None for an unused output.
        """
        if self._recording.is_spent:
            raise FailedPreconditionError("gradient: the tape is used up; make it persistent")
        leaves, structure = flatten(sources)
        wanted = [source_of("gradient", leaf) for leaf in leaves]
        self._check_side([source_of("gradient", y) for y in flatten(targets)[0]], wanted)
        seeded = self._seed(targets, seeds)
        found = self._recording.gradients(
            seeded, wanted, materialize=materialize, spends=not self._persistent
        )
        if zeros:
            found = [zeros_like(x) if g is None else g for x, g in zip(leaves, found, strict=True)]
        return unflatten(structure, _distinct(found, [seed for _, seed in seeded]))

    def _check_side(self, targets: list[Tensor], sources: list[Tensor]) -> None:
        """In a trace other tensors stand for those outside, so a gradient would pass for None."""
        runner = current_scope().runner
        if self._recorded_in not in (None, runner):
            was_traced = isinstance(self._recorded_in, Trace) and not runner.is_tracing
            if was_traced or any(map(is_of_current_trace, targets + sources)):
                raise _across_trace("gradient")
        unwatched = (x for x in sources if type(x) is Argument and not self._recording.tracks(x))
        if self._watched_in not in (None, runner) and next(unwatched, None) is not None:
            raise _across_trace("gradient")

    def _seed(self, nest: Any, seeds: Any) -> list[tuple[Tensor, Tensor]]:
        targets, structure = flatten(nest)
        given = [None] * len(targets)
        if seeds is not None:
            given = flatten_like("gradient: the seeds", structure, seeds)
        seeded = []
        for target, weights in zip(targets, given, strict=True):
            source = source_of("gradient", target)
            if self._recording.tracks(source):
                like = tensor_of("gradient", target)
                seed = (
                    ones_like(like)
                    if weights is None
                    else as_input("gradient", weights, like.dtype)
                )
                check_like(seed, like, "gradient: a seed")
                seeded.append((source, seed))
        return seeded


def _across_trace(op: str) -> FailedPreconditionError:
    return FailedPreconditionError(
        f"{op}: a tape cannot be used both outside a traced function and inside it; "
        "make a tape inside it"
    )


def _distinct(gradients: Gradients, seeds: Sequence[Tensor]) -> Iterator[Tensor | None]:
    """Assigning to a part of one result must change neither another nor a seed."""
    taken = set(map(id, seeds))
    for gradient in gradients:
        yield snapshot(gradient) if gradient is not None and id(gradient) in taken else gradient
        taken.add(id(gradient))

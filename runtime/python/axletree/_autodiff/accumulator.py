"""Forward-mode differentiation."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from axletree._autodiff.backward import check_has_backward, is_selection, select_again, step_back
from axletree._autodiff.tape import GradientTape
from axletree._base.dtypes import INEXACT
from axletree._base.nests import flatten, flatten_like, unflatten
from axletree._ops.creation import ones_like, zeros_like
from axletree._ops.inputs import as_input
from axletree._ops.manipulation import stack
from axletree._ops.reductions import any as any_nonzero
from axletree._state.variable import source_of
from axletree._tensors.notes import Notes, snapshot
from axletree._tensors.scope import (
    Block,
    Gradients,
    Override,
    Scope,
    Step,
    current_scope,
    is_of_current_trace,
    is_outside_trace,
)
from axletree._tensors.tensor import Tensor, TensorLike, check_like, detached, is_traced
from axletree.errors import FailedPreconditionError, InternalError, InvalidArgumentError


class ForwardAccumulator(Block):
    """Computes directional derivatives along with the ops of its `with` blocks.

    `primals` and `tangents` are tensors, or tuples, lists and dicts of them. With `batched`, each
    tangent has an extra leading axis, and each of its rows is a direction.
    """

    def __init__(self, primals: Any = (), tangents: Any = (), *, batched: bool = False) -> None:
        self._batched = batched
        self._row_count: int | None = None if batched else 1
        self._rows: Notes[list[Tensor]] = Notes()
        leaves, structure = flatten(primals)
        directions = flatten_like("ForwardAccumulator: the tangents", structure, tangents)
        if len(set(map(id, leaves))) != len(leaves):
            raise InvalidArgumentError("ForwardAccumulator: a tensor is named twice")
        for leaf, direction in zip(leaves, directions, strict=True):
            self.watch(leaf, direction)

    def _change(self, scope: Scope) -> Scope:
        if self in scope.accumulators:
            raise FailedPreconditionError("ForwardAccumulator: it is already active")
        return scope._replace(accumulators=(*scope.accumulators, self))

    def watch(self, primal: TensorLike, tangent: object, /) -> None:
        """Give a tensor or variable a tangent, or add to the one that it has."""
        source = source_of("watch", primal)
        self._check_side("watch")
        if primal.dtype not in INEXACT:
            raise InvalidArgumentError(f"watch: a tensor of {primal.dtype.name} has no tangent")
        with self._unseen():
            rows = self._split(as_input("watch", tangent, primal.dtype))
            for row in rows:
                check_like(row, primal, "watch: the tangent")
            self._row_count = len(rows)
            if (earlier := self._rows.get(source)) is not None:
                rows = [a + b for a, b in zip(earlier, rows, strict=True)]
        self._rows.set(source, rows)

    def jvp(self, tensors: Any, /, *, zeros: bool = False) -> Any:
        """Return the tangent of each tensor, nested as they are. None, or zeros, if it has none."""
        leaves, structure = flatten(tensors)
        with self._unseen():
            return unflatten(structure, [self._tangent(leaf, zeros) for leaf in leaves])

    def _tangent(self, x: TensorLike, zeros: bool) -> Tensor | None:
        source = source_of("jvp", x)
        if is_of_current_trace(source):
            self._check_side("jvp")
        rows = self._rows.get(source)
        if rows is None and zeros:
            rows = [zeros_like(x)] * (self._row_count or 1)
        return None if rows is None else stack(rows) if self._batched else snapshot(rows[0])

    def _check_side(self, op: str) -> None:
        if is_outside_trace(self):
            raise FailedPreconditionError(
                f"{op}: the accumulator is outside the function being traced; make one inside it"
            )

    def _split(self, tangent: Tensor) -> list[Tensor]:
        if not self._batched:
            return [snapshot(tangent)]
        count = tangent.shape[0] if tangent.shape else None
        if not isinstance(count, int) or count == 0 or self._row_count not in (None, count):
            raise InvalidArgumentError(
                f"watch: a tangent of shape {tangent.partial_shape} lacks the batch's leading axis"
            )
        return list(tangent)

    def _unseen(self) -> Block:
        """Hide ops from this accumulator, and from those within it."""
        active = current_scope().accumulators
        return Override(accumulators=active[: active.index(self)] if self in active else active)

    def _record(self, step: Step, outputs: Sequence[Tensor]) -> None:
        known = [self._rows.get(x) for x in step.inputs]
        if not any(known) or not any(y.dtype in INEXACT for y in outputs):
            return
        with self._unseen():
            push = _pushforward(step, outputs, [rows is not None for rows in known])
            results = [
                push([None if rows is None else rows[row] for rows in known])
                for row in range(self._row_count or 1)
            ]
        for y, rows in zip(outputs, zip(*results, strict=True), strict=True):
            if y.dtype in INEXACT and all(row is not None for row in rows):
                self._rows.set(y, list(rows))


def _pushforward(
    step: Step, outputs: Sequence[Tensor], needed: list[bool]
) -> Callable[[Gradients], Gradients]:
    """Return what takes the tangents of a step's inputs to those of its outputs."""
    if step.forward is not None:
        return functools.partial(_by_rule, step, step.forward, outputs)
    if is_selection(step):  # Its backward function would work on all of the input.
        return lambda tangents: [None if t is None else select_again(step, t) for t in tangents[:1]]
    check_has_backward(step)
    # The backward function is linear in the gradients that it gets, and its transpose is wanted.
    probes = [ones_like(detached(y)) if y.dtype in INEXACT else None for y in outputs]
    floats = [probe for probe in probes if probe is not None]
    with GradientTape(persistent=True) as tape:
        tape.watch(floats)
        gradients = step_back(step, probes, needed)
    if step.attrs is None:
        _check_transposable(step, tape, floats, gradients)

    def push(tangents: Gradients) -> Gradients:
        pairs = [(g, t) for g, t in zip(gradients, tangents, strict=True) if g is not None]
        found = iter(tape.gradient([g for g, _ in pairs], floats, [t for _, t in pairs]))
        return [None if probe is None else next(found) for probe in probes]

    return push


def _check_transposable(
    step: Step, tape: GradientTape, probes: list[Tensor], gradients: Gradients
) -> None:
    """A gradient that was computed out of the tape's sight must not pass for zero."""
    for gradient in gradients:
        if gradient is None or any(g is not None for g in tape.gradient(gradient, probes)):
            continue
        if not is_traced(gradient) and any_nonzero(gradient):
            raise InvalidArgumentError(
                f"{step.name}: its backward function cannot be differentiated; add a forward one"
            )


def _by_rule(
    step: Step,
    rule: Callable[[Gradients], Gradients],
    outputs: Sequence[Tensor],
    tangents: Gradients,
) -> Gradients:
    pairs = zip(step.inputs, tangents, strict=True)
    results = rule([zeros_like(x) if t is None and x.dtype in INEXACT else t for x, t in pairs])
    if len(results) != len(outputs):
        raise InternalError(
            f"{step.name}: its forward function returned {len(results)} tangent(s) "
            f"for {len(outputs)} output(s)"
        )
    return results

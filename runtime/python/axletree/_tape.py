"""Reverse-mode differentiation."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, TypeAlias

from axletree._backward import step_back
from axletree._creation import ones_like, zeros_like
from axletree._dtypes import FLOATS
from axletree._inputs import as_input
from axletree._nests import flatten, flatten_like, unflatten
from axletree._notes import Notes
from axletree._scope import Block, Override, Scope, Step, current_scope
from axletree._tensor import Tensor, tensor_of
from axletree._variable import Trainable, source_of
from axletree.errors import FailedPreconditionError

Origin: TypeAlias = "tuple[_Entry, int]"

_numbers = itertools.count()


class _Entry:
    """A recorded step or, without one, a watched tensor. Only its outputs keep it alive."""

    __slots__ = ("number", "origins", "outputs", "step")

    def __init__(
        self,
        step: Step | None = None,
        origins: Sequence[Origin | None] = (),
        outputs: Sequence[Tensor] = (),
    ) -> None:
        self.number = next(_numbers)
        self.step = step
        self.origins = origins
        # A lone output has a gradient whenever it is visited. Others may need zeros like them.
        self.outputs = [Tensor(y._handle) for y in outputs] if len(outputs) > 1 else [None]


class GradientTape(Block):
    """Records the ops of its `with` blocks that depend on a watched tensor or trainable variable.

    An ordinary tape gives gradients once, and frees what it saved as it does. A persistent one
    gives them any number of times.
    """

    def __init__(self, *, persistent: bool = False) -> None:
        self._persistent = bool(persistent)
        self._is_spent = False
        self._origins: Notes[Origin] = Notes()
        self._watched: list[Tensor] = []

    @property
    def persistent(self) -> bool:
        return self._persistent

    def _change(self, scope: Scope) -> Scope:
        if self in scope.tapes:
            raise FailedPreconditionError("GradientTape: it is already recording")
        return scope._replace(tapes=(*scope.tapes, self))

    def paused(self) -> AbstractContextManager[object]:
        """Record nothing during a `with` block."""
        scope = current_scope()
        if scope.runner.is_tracing and self not in scope.tapes:
            raise FailedPreconditionError(
                "paused: the tape is outside the function being traced; use stop_gradient"
            )
        return Override(tapes=tuple(tape for tape in scope.tapes if tape is not self))

    def watch(self, tensors: Any, /) -> None:
        """Watch a tensor or variable, or tuples, lists and dicts of them. Only floats count."""
        for leaf in flatten(tensors)[0]:
            source = source_of("watch", leaf)
            if leaf.dtype in FLOATS:
                self._watch(source)

    def _watch(self, x: Tensor) -> None:
        self._watched.append(x)
        if self._origins.get(x) is None:
            self._origins.set(x, (_Entry(), 0))

    def _record(self, step: Step, outputs: Sequence[Tensor]) -> None:
        if self._is_spent:
            return
        for x in step.inputs:
            if type(x) is Trainable and self._origins.get(x) is None:
                self._watch(x)
        origins = [self._origins.get(x) for x in step.inputs]
        if any(origins):
            entry = _Entry(step, origins, outputs)
            for index, y in enumerate(outputs):
                if y._dtype in FLOATS:
                    self._origins.set(y, (entry, index))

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
        if self._is_spent:
            raise FailedPreconditionError("gradient: the tape is used up; make it persistent")
        leaves, structure = flatten(sources)
        wanted = [self._origins.get(source_of("gradient", leaf)) for leaf in leaves]
        totals = self._seed(targets, seeds)
        if not self._persistent:
            self._is_spent = True
            self._origins.clear()
            self._watched.clear()
        _propagate(totals, set(filter(None, wanted)), materialize, frees=not self._persistent)
        found = [None if origin is None else totals.get(origin) for origin in wanted]
        if zeros:
            found = [zeros_like(x) if g is None else g for x, g in zip(leaves, found, strict=True)]
        return unflatten(structure, found)

    def _seed(self, nest: Any, seeds: Any) -> dict[Origin, Tensor]:
        targets, structure = flatten(nest)
        given = [None] * len(targets)
        if seeds is not None:
            given = flatten_like("gradient: the seeds", structure, seeds)
        totals: dict[Origin, Tensor] = {}
        for target, weights in zip(targets, given, strict=True):
            origin = self._origins.get(source_of("gradient", target))
            if origin is not None:
                like = tensor_of("gradient", target)
                seed = (
                    ones_like(like)
                    if weights is None
                    else as_input("gradient", weights, like.dtype)
                )
                seed._check_like(like, "gradient: a seed")
                _add(totals, origin, seed)
        return totals


def _add(totals: dict[Origin, Tensor], origin: Origin, gradient: Tensor) -> None:
    totals[origin] = totals[origin] + gradient if origin in totals else gradient


def _between(targets: Sequence[Origin], sources: set[Origin]) -> list[tuple[_Entry, list[bool]]]:
    """List the steps on a way from a source to a target, in order, with the inputs on one."""
    reached = {entry for entry, _ in targets}
    due = list(reached)
    while due:
        for origin in due.pop().origins:
            if origin is not None and origin[0] not in reached:
                reached.add(origin[0])
                due.append(origin[0])
    steps: dict[_Entry, list[bool]] = {}
    for entry in sorted(reached, key=lambda entry: entry.number):
        needed = [o is not None and (o in sources or o[0] in steps) for o in entry.origins]
        if any(needed):
            steps[entry] = needed
    return list(steps.items())


def _propagate(
    totals: dict[Origin, Tensor], sources: set[Origin], materialize: bool, *, frees: bool
) -> None:
    steps = _between(list(totals), sources)
    while steps:
        entry, needed = steps.pop()
        _visit(entry, needed, totals, sources, materialize)
        if frees:
            entry.step, entry.origins, entry.outputs = None, (), []


def _visit(
    entry: _Entry,
    needed: list[bool],
    totals: dict[Origin, Tensor],
    sources: set[Origin],
    materialize: bool,
) -> None:
    slots = [(entry, index) for index in range(len(entry.outputs))]
    gradients = [totals.get(slot) if slot in sources else totals.pop(slot, None) for slot in slots]
    step = entry.step
    if step is None or all(g is None for g in gradients):
        return
    if materialize if step.materialize is None else step.materialize:
        for index, y in enumerate(entry.outputs):
            if gradients[index] is None and y is not None and y.dtype in FLOATS:
                gradients[index] = zeros_like(y)
    for origin, g in zip(entry.origins, step_back(step, gradients, needed), strict=True):
        if origin is not None and g is not None:
            _add(totals, origin, g)

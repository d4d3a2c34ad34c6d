"""What a tape holds: steps that are linked to the origins of their inputs, and the walk back."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

from axletree._autodiff.backward import PYTHON_RULES, is_selection, select_again, step_back
from axletree._base.dtypes import INEXACT, RESOURCE
from axletree._ops.creation import zeros_like
from axletree._ops.manipulation import concat, flat, numbered, reshape_like
from axletree._state.variable import Trainable
from axletree._tensors.dispatch import apply
from axletree._tensors.notes import Notes, snapshot
from axletree._tensors.scope import Step
from axletree._tensors.tensor import Tensor, detached

Origin: TypeAlias = "tuple[_Entry, int]"

# From this many parts of one tensor on, scattering their gradients at once is the cheaper way.
_MANY_PARTS = 8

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
        needs_zeros = step is not None and len(outputs) > 1 and step.materialize is not False
        self.outputs = [detached(y) if needs_zeros else None for y in outputs] or [None]


class Recording:
    def __init__(self) -> None:
        self.is_spent = False
        self._origins: Notes[Origin] = Notes()

    def watch(self, x: Tensor) -> None:
        if self._origins.get(x) is None:
            self._origins.set(x, (_Entry(), 0))

    def tracks(self, x: Tensor) -> bool:
        return self._origins.get(x) is not None

    def _record(self, step: Step, outputs: Sequence[Tensor]) -> None:
        if self.is_spent:
            return
        for x in step.inputs:
            if type(x) is Trainable:
                self.watch(x)
        origins = [self._origins.get(x) for x in step.inputs]
        if any(origins):
            # The caller may assign to a part of an input before the gradient is asked for.
            inputs = [x if x.dtype is RESOURCE else snapshot(x) for x in step.inputs]
            entry = _Entry(step._replace(inputs=inputs), origins, outputs)
            for index, y in enumerate(outputs):
                if y.dtype in INEXACT:
                    self._origins.set(y, (entry, index))

    def _call_whole(self, function: Any, inputs: Sequence[Tensor]) -> list[Tensor] | None:
        return None

    def gradients(
        self,
        seeded: Iterable[tuple[Tensor, Tensor]],
        sources: Sequence[Tensor],
        *,
        materialize: bool = True,
        spends: bool = False,
    ) -> list[Tensor | None]:
        """Return the gradient of each source, given targets that each come with a gradient."""
        wanted, totals = [self._origins.get(x) for x in sources], _Totals()
        for target, seed in seeded:
            if (origin := self._origins.get(target)) is not None:
                totals.add(origin, seed)
        if spends:
            self.is_spent = True
            self._origins.clear()
        kept = set(filter(None, wanted))
        steps = _between(list(totals.sums), kept)
        while steps:
            entry, needed = steps.pop()
            _visit(entry, needed, totals, kept, materialize)
            if spends:
                entry.step, entry.origins, entry.outputs = None, (), []
        return [None if origin is None else totals.get(origin, keeps=True) for origin in wanted]


class _Totals:
    """The gradients so far. Those of parts of a tensor wait until the whole one is asked for.

    Otherwise each would be padded to the full size, and a loop over rows would take quadratic time.
    """

    def __init__(self) -> None:
        self.sums: dict[Origin, Tensor] = {}
        self._parts: dict[Origin, list[tuple[Step, Tensor]]] = {}

    def add(self, origin: Origin, gradient: Tensor) -> None:
        self.sums[origin] = self.sums[origin] + gradient if origin in self.sums else gradient

    def add_part(self, origin: Origin, selection: Step, gradient: Tensor) -> None:
        self._parts.setdefault(origin, []).append((selection, gradient))

    def get(self, origin: Origin, *, keeps: bool) -> Tensor | None:
        for gradient in _padded(self._parts.pop(origin, [])):
            if gradient is not None:
                self.add(origin, gradient)
        return self.sums.get(origin) if keeps else self.sums.pop(origin, None)


def _padded(parts: list[tuple[Step, Tensor]]) -> Iterator[Tensor | None]:
    if len(parts) < _MANY_PARTS:
        yield from (step_back(step, [g], [True, False])[0] for step, g in parts)
        return
    whole = parts[0][0].inputs[0]
    places = numbered(whole)
    indices = concat([select_again(step, places) for step, _ in parts], axis=None)
    inputs = concat([g for _, g in parts], axis=None), indices, flat(whole)
    yield reshape_like(apply("scatter_add_like", inputs, (("axis", 0),)), whole)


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


def _visit(
    entry: _Entry, needed: list[bool], totals: _Totals, sources: set[Origin], materialize: bool
) -> None:
    slots = [(entry, index) for index in range(len(entry.outputs))]
    gradients = [totals.get(slot, keeps=slot in sources) for slot in slots]
    step = entry.step
    if step is None or all(g is None for g in gradients):
        return
    if is_selection(step) and entry.origins[0] is not None and gradients[0] is not None:
        totals.add_part(entry.origins[0], step, gradients[0])
        return
    is_block = step.attrs is not None and step.name in PYTHON_RULES
    if not is_block and (materialize if step.materialize is None else step.materialize):
        for index, y in enumerate(entry.outputs):
            if gradients[index] is None and y is not None and y.dtype in INEXACT:
                gradients[index] = zeros_like(y)
    for origin, g in zip(entry.origins, step_back(step, gradients, needed), strict=True):
        if origin is not None and g is not None:
            totals.add(origin, g)

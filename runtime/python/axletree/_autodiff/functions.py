"""A function under a tape: one call of the core forward, and one backward.

The forward function also returns the values that its gradient needs. The tape records those as
further outputs of the same step, so the backward call can itself be differentiated.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Hashable, Sequence
from weakref import WeakKeyDictionary

from axletree._autodiff.recording import Recording
from axletree._base.shapes import any_spec
from axletree._graph.function import Function, call, replay
from axletree._graph.trace import Body, Trace
from axletree._state.variable import Trainable
from axletree._tensors.scope import (
    DEFAULT_RUNNER,
    Gradients,
    Override,
    Step,
    current_scope,
    unrecorded,
)
from axletree._tensors.tensor import Tensor, handle_of, lengths_of, spec_of

_MOST_VARIANTS = 16

_variants: WeakKeyDictionary[Function, dict[Hashable, _Differentiated]] = WeakKeyDictionary()


class FunctionRecording(Recording):
    def _call_whole(self, function: Function, inputs: Sequence[Tensor]) -> list[Tensor] | None:
        scope = current_scope()
        if scope.runner is not DEFAULT_RUNNER or scope.device:
            return None
        if not all(handle_of(x).is_on_host for x in inputs):
            return None
        tapes = [tape for tape in scope.tapes if isinstance(tape, Recording)]
        tracked = [type(x) is Trainable or any(tape.tracks(x) for tape in tapes) for x in inputs]
        key = tuple(tracked), tuple([x.ndim for x in inputs])
        known = _variants.setdefault(function, {})
        if (variant := known.get(key)) is None:
            if len(known) >= _MOST_VARIANTS:
                known.clear()
            variant = known[key] = _Differentiated(function, *key)
        return variant.call(inputs) if variant.knows_ranks else None


class _Saving(Recording):
    """It lists every value that a gradient may come to use."""

    def __init__(self) -> None:
        super().__init__()
        self.values: list[Tensor] = []

    def _record(self, step: Step, outputs: Sequence[Tensor]) -> None:
        super()._record(step, outputs)
        if any(map(self.tracks, step.inputs)):
            self.values += [*step.inputs, *(outputs if len(outputs) > 1 else ())]


class _Differentiated:
    """One function, for inputs of certain ranks of which certain ones need a gradient."""

    def __init__(self, function: Function, tracked: Sequence[bool], ranks: Sequence[int]) -> None:
        self._name, self._recording = function.name, _Saving()
        with Body(Trace(function.name)) as body, Override(tapes=(self._recording,)):
            self._inputs = [
                body.parameter(any_spec(spec.shape.merge([None] * rank), spec.dtype, spec.name))
                for spec, rank in zip(function.inputs, ranks, strict=True)
            ]
            for x in itertools.compress(self._inputs, tracked):
                self._recording.watch(x)
            results = replay(function, self._inputs)
        values = {body.source(x): x for x in [*self._inputs, *self._recording.values]}
        self._places = {source: place for place, source in enumerate(values)}
        self._source_of, self._result_count = body.source, len(results)
        self._outputs = [*results, *list(values.values())[len(self._inputs) :]]
        self._forward = body.finish(self._outputs)
        self._backwards: dict[Hashable, tuple[Function, list[int], list[bool]]] = {}
        self.knows_ranks = all(lengths_of(x) is not None for x in values.values())

    def call(self, inputs: Sequence[Tensor]) -> list[Tensor]:
        with unrecorded():
            outputs = call(self._forward, inputs)
        backward = functools.partial(self._back, outputs[self._result_count :])
        current_scope().record(
            Step(self._name, inputs, backward=backward, materialize=False), outputs
        )
        return outputs[: self._result_count]

    def _back(
        self, saved: list[Tensor], step: Step, gradients: Gradients, needed: Sequence[bool]
    ) -> Gradients:
        key = tuple([g is not None for g in gradients]), tuple(needed)
        if key not in self._backwards:
            self._backwards[key] = self._trace_backward(*key)
        function, places, is_found = self._backwards[key]
        values, given = [*step.inputs, *saved], [g for g in gradients if g is not None]
        results = iter(call(function, given + [values[place] for place in places]))
        return [next(results) if has_one else None for has_one in is_found]

    def _trace_backward(
        self, is_given: Sequence[bool], needed: Sequence[bool]
    ) -> tuple[Function, list[int], list[bool]]:
        with Body(Trace(f"{self._name}_gradient")) as body:
            seeded = [
                (y, body.parameter(spec_of(y))) for y in itertools.compress(self._outputs, is_given)
            ]
            found = iter(
                self._recording.gradients(seeded, list(itertools.compress(self._inputs, needed)))
            )
            results = [next(found) if is_needed else None for is_needed in needed]
        function = body.finish([g for g in results if g is not None])
        places = [self._places[self._source_of(x)] for x in body.captures]
        return function, places, [g is not None for g in results]

"""The gradients of branches and loops, which are themselves a branch and a loop.

Each runs the block again under a tape. A block has no state, so that gives the same values.
"""

import functools
from collections.abc import Mapping, Sequence

from axletree._autodiff.backward import PYTHON_RULES
from axletree._autodiff.recording import Recording
from axletree._base.dtypes import INEXACT
from axletree._graph.control_flow import cond, function_in, while_loop
from axletree._graph.function import Function, inputs_used, part_of, replay
from axletree._ops.creation import zeros_like
from axletree._tensors.dispatch import apply_all, count_along, identity
from axletree._tensors.scope import Gradients, Override, Step, current_scope
from axletree._tensors.tensor import Tensor


def _branch_back(step: Step, gradients: Gradients, needed: Sequence[bool]) -> Gradients:
    attrs, (predicate, *inputs) = dict(step.attrs or ()), step.inputs
    wanted = [i for i, x in enumerate(inputs) if needed[i + 1] and x.dtype in INEXACT]
    branches = [
        functools.partial(
            _pull_back, function_in(attrs[name]), inputs, wanted, dict(enumerate(gradients))
        )
        for name in ("then", "else")
    ]
    found = dict(zip(wanted, cond(predicate, *branches), strict=True))
    return [None, *map(found.get, range(len(inputs)))]


def _loop_back(step: Step, gradients: Gradients, needed: Sequence[bool]) -> Gradients:
    attrs, inputs, count = dict(step.attrs or ()), step.inputs, len(gradients)
    body, gives_history = function_in(attrs["body"]), attrs.get("history", False)
    # The history of a leaf has its value before each turn, and then its last value.
    histories = apply_all("while_loop", inputs, tuple({**attrs, "history": True}.items()))
    given = {i: g for i, g in enumerate(gradients) if g is not None}
    carried = _carried(body, {*given}, [x.dtype in INEXACT for x in inputs[:count]])
    others = [i for i in range(count, len(inputs)) if needed[i] and inputs[i].dtype in INEXACT]

    def turn_back(state: tuple[Tensor, dict[int, Tensor]]) -> tuple[Tensor, dict[int, Tensor]]:
        turn, totals = state[0] - 1, state[1]
        operands = [*(history[turn] for history in histories), *inputs[count:]]
        seeds = {i: totals[i] for i in carried}
        found = dict(zip(totals, _pull_back(body, operands, list(totals), seeds), strict=True))
        found |= {i: found[i] + totals[i] for i in others}
        found |= {i: found[i] + g[turn] for i, g in given.items() if gives_history}
        return turn, found

    last = {i: g[-1] if gives_history else g for i, g in given.items()}
    start = (
        count_along(histories[0], [0]) - 1,
        {i: zeros_like(inputs[i]) for i in carried + others} | last,
    )
    _, totals = while_loop(lambda state: state[0] > 0, turn_back, start)
    return [totals.get(i) if is_needed else None for i, is_needed in enumerate(needed)]


def _carried(body: Function, wanted: set[int], is_inexact: list[bool]) -> list[int]:
    """Return the leaves of the state that the wanted ones depend on, over any number of turns."""
    used = inputs_used(part_of(body, tuple(sorted(wanted))))
    more = {i for i, has_gradient in enumerate(is_inexact) if has_gradient and i in used} - wanted
    return _carried(body, wanted | more, is_inexact) if more else sorted(wanted)


def _pull_back(
    function: Function,
    inputs: Sequence[Tensor],
    wanted: list[int],
    seeds: Mapping[int, Tensor | None],
) -> list[Tensor]:
    """Return the gradients of some inputs, or zeros, given those of some outputs."""
    operands = [identity(x) if i in wanted else x for i, x in enumerate(inputs)]
    sources, recording = [operands[i] for i in wanted], Recording()
    with Override(tapes=(*current_scope().tapes, recording)):
        for x in sources:
            recording.watch(x)
        outputs = replay(function, operands)
    seeded = [(outputs[i], g) for i, g in seeds.items() if g is not None]
    found = recording.gradients(seeded, sources, spends=True)
    return [zeros_like(x) if g is None else g for x, g in zip(sources, found, strict=True)]


PYTHON_RULES.update(cond=_branch_back, while_loop=_loop_back)

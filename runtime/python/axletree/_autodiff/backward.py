"""Taking gradients back through one step."""

from collections.abc import Callable, Hashable, Sequence

from axletree import _core
from axletree._base.native import default_context
from axletree._graph.function import Function, native_of, output_count, part_of, replay
from axletree._tensors.dispatch import apply, run
from axletree._tensors.scope import PLAIN, Gradients, Step, current_scope
from axletree._tensors.tensor import Tensor, handle_of, lengths_of
from axletree.errors import InternalError, InvalidArgumentError

_MOST_RULES = 4096
_rules: dict[Hashable, Function] = {}

# The core has no rule for these primitives, because their gradients are traced by a tape.
PYTHON_RULES: dict[str, Callable[[Step, Gradients, Sequence[bool]], Gradients]] = {}


def step_back(step: Step, gradients: Gradients, needed: Sequence[bool]) -> Gradients:
    """Return the gradient of each input that is needed and has one, given those of the outputs."""
    if step.attrs is not None:
        return PYTHON_RULES.get(step.name, _primitive_back)(step, gradients, needed)
    check_has_backward(step)
    assert step.backward is not None
    results = step.backward(step, gradients, needed)
    if len(results) != len(step.inputs):
        raise InternalError(
            f"{step.name}: its backward function returned {len(results)} gradient(s) "
            f"for {len(step.inputs)} input(s)"
        )
    return [g if is_needed else None for g, is_needed in zip(results, needed, strict=True)]


def check_has_backward(step: Step) -> None:
    if step.attrs is None and step.backward is None:
        raise InvalidArgumentError(f"{step.name}: it has no backward function to differentiate by")


def is_selection(step: Step) -> bool:
    """Say whether the step only takes a part of its first input, which can be far larger."""
    return step.attrs is not None and step.name in ("slice", "take")


def select_again(step: Step, x: Tensor) -> Tensor:
    """Take the same part of another tensor."""
    attrs = tuple([attr for attr in step.attrs or () if attr[0] != "T"])  # That is its type.
    return apply(step.name, (x, *step.inputs[1:]), attrs)


def _primitive_back(step: Step, gradients: Gradients, needed: Sequence[bool]) -> Gradients:
    whole = _rule_of(step)
    wanted = tuple([index for index in range(output_count(whole)) if needed[index]])
    rule, inputs = part_of(whole, wanted), [*step.inputs, *(g for g in gradients if g is not None)]
    is_unwatched = current_scope() is PLAIN and all(handle_of(x).is_on_host for x in inputs)
    results = run(native_of(rule), inputs) if is_unwatched else replay(rule, inputs)
    found = dict(zip(wanted, results, strict=True))
    return [found.get(index) for index in range(len(step.inputs))]


def _rule_of(step: Step) -> Function:
    """Ask the core, whose answer serves all inputs of the same types and ranks."""
    shapes = [(x.dtype, lengths_of(x)) for x in step.inputs]
    key = step.name, step.attrs, tuple([(t, None if s is None else len(s)) for t, s in shapes])
    if (rule := _rules.get(key)) is None:
        handles = tuple(map(handle_of, step.inputs))
        native = _core.Op(default_context, step.name, handles, step.attrs or ()).gradient()
        assert native is not None
        if len(_rules) >= _MOST_RULES:
            _rules.clear()
        rule = _rules[key] = Function(native)
    return rule

"""Taking gradients back through one step."""

from collections.abc import Hashable, Sequence

from axletree import _core
from axletree._function import Function
from axletree._native import default_context
from axletree._scope import Gradients, Step
from axletree._tensor import Tensor
from axletree.errors import InternalError, InvalidArgumentError

_MOST_RULES = 4096
_rules: dict[Hashable, Function] = {}


def step_back(step: Step, gradients: Gradients, needed: Sequence[bool]) -> Gradients:
    """Return the gradient of each input that is needed and has one, given those of the outputs."""
    if step.attrs is not None:
        return _primitive_back(step, [g for g in gradients if g is not None], needed)
    check_has_backward(step)
    assert step.backward is not None
    results = step.backward(gradients)
    if len(results) != len(step.inputs):
        raise InternalError(
            f"{step.name}: its backward function returned {len(results)} gradient(s) "
            f"for {len(step.inputs)} input(s)"
        )
    return [g if is_needed else None for g, is_needed in zip(results, needed, strict=True)]


def check_has_backward(step: Step) -> None:
    if step.attrs is None and step.backward is None:
        raise InvalidArgumentError(f"{step.name}: it has no backward function to differentiate by")


def _primitive_back(step: Step, gradients: list[Tensor], needed: Sequence[bool]) -> Gradients:
    rule = _rule_of(step)
    wanted = [index for index in range(len(rule._outputs)) if needed[index]]
    edges = tuple([rule._outputs[index] for index in wanted])
    found = dict(zip(wanted, rule._replay([*step.inputs, *gradients], (), edges), strict=True))
    return [found.get(index) for index in range(len(step.inputs))]


def _rule_of(step: Step) -> Function:
    """Ask the core, whose answer serves all inputs of the same types and ranks."""
    shapes = [(x.dtype, x._lengths()) for x in step.inputs]
    key = step.name, step.attrs, tuple([(t, None if s is None else len(s)) for t, s in shapes])
    if (rule := _rules.get(key)) is None:
        handles = tuple([x._handle for x in step.inputs])
        native = _core.Op(default_context, step.name, handles, step.attrs or ()).gradient()
        assert native is not None
        if len(_rules) >= _MOST_RULES:
            _rules.clear()
        rule = _rules[key] = Function(native)
    return rule

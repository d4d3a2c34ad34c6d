"""Giving Python code derivatives of the user's choice."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from axletree._autodiff.backward import step_back
from axletree._base.dtypes import INEXACT
from axletree._base.nests import flatten, unflatten
from axletree._graph.function import NO_BACKWARD, Function, call
from axletree._graph.trace import Body, Trace
from axletree._ops.creation import zeros_like
from axletree._tensors.notes import snapshot
from axletree._tensors.operands import unary
from axletree._tensors.scope import Gradients, Step, current_scope, unrecorded
from axletree._tensors.tensor import Tensor, TensorLike, check_like, detached, spec_of, tensor_of


def stop_gradient(x: TensorLike, /) -> Tensor:
    """Return the value of `x`, through which no derivative flows."""
    return unary("stop_gradient", x)


def custom_gradient(code: Any = None, /, *, materialize: bool = True) -> Any:
    """Decorate a function of tensors that returns `(result, backward)` or adds `forward` to that.

    `backward` gets a gradient for each tensor of the result, and returns one, or None, for each
    argument. `forward` does the reverse with tangents. Derivatives reach only the positional
    arguments. Without `materialize`, `backward` gets None rather than zeros for an unused output.
    """
    if code is None:
        return functools.partial(custom_gradient, materialize=materialize)
    name = getattr(code, "__name__", type(code).__name__)

    @functools.wraps(code)
    def differentiable(*args: TensorLike, **kwargs: object) -> Any:
        # The rules may keep these, and the caller may go on to assign to its own tensors.
        inputs = [snapshot(tensor_of(name, x)) for x in args]
        returned = code(*inputs, **kwargs)
        if not isinstance(returned, tuple) or len(returned) not in (2, 3):
            raise TypeError(f"{name}: expected (result, backward) or (result, backward, forward)")
        result, backward, forward = (*returned, None)[:3]
        leaves, structure = flatten(result)
        values = [tensor_of(name, y) for y in leaves]
        step = Step(
            name,
            inputs,
            backward=backward and _ignoring_step(_checked(f"{name}: a gradient", backward, inputs)),
            forward=forward and _checked(f"{name}: a tangent", forward, values),
            materialize=None if materialize else False,
        )
        scope = current_scope()
        # New objects, which recorders do not know as the results of the ops above.
        outputs = _mark(step, values) if scope.runner.is_tracing else values
        outputs = [detached(y) for y in outputs]
        scope.record(step, outputs)
        return unflatten(structure, outputs)

    return differentiable


def _ignoring_step(
    rule: Callable[[Gradients], Gradients],
) -> Callable[[Step, Gradients, Sequence[bool]], Gradients]:
    return lambda step, gradients, needed: rule(gradients)


def _checked(
    subject: str, rule: Callable[..., Any], likes: Sequence[Tensor]
) -> Callable[[Gradients], Gradients]:
    def checked(given: Gradients) -> Gradients:
        results = [
            None if x is None else snapshot(tensor_of(subject, x)) for x in flatten(rule(*given))[0]
        ]
        if len(results) == len(likes):
            for result, like in zip(results, likes, strict=True):
                if result is not None and like.dtype in INEXACT:
                    check_like(result, like, subject)
        return results

    return checked


def _mark(step: Step, values: list[Tensor]) -> list[Tensor]:
    """Keep the rule in the graph, as the gradient of a function that passes the values through."""
    gradient, captures = _trace_backward(step, values) if step.backward else (None, [])
    inputs = [*step.inputs, *values, *captures]
    body = Body(Trace(step.name))
    outputs = [body.parameter(spec_of(x)) for x in inputs][len(step.inputs) :][: len(values)]
    description = NO_BACKWARD if gradient is None else f"Its gradient is {gradient.name}."
    marker = body.finish(outputs, description=description, append_hash=True)
    with unrecorded():
        return call(marker, inputs, (), gradient)


def _trace_backward(step: Step, values: list[Tensor]) -> tuple[Function, list[Tensor]]:
    with Body(Trace(f"{step.name}_gradient")) as body:
        leading = [body.parameter(spec_of(x)) for x in [*step.inputs, *values]]
        given = [body.parameter(spec_of(y)) if y.dtype in INEXACT else None for y in values]
        results = step_back(
            step,
            [None if g is None else detached(g) for g in given],
            [x.dtype in INEXACT for x in step.inputs],
        )
        pairs = zip(leading, results, strict=False)
        outputs = [zeros_like(x) if g is None else body.inside(g) for x, g in pairs]
    inputs = leading + body.captures + [g for g in given if g is not None]
    return body.finish(outputs, inputs, append_hash=True), body.captures

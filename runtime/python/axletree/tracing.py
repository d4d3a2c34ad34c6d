"""One interface to immediate execution and to tracing, for code that builds ops by name."""

import contextlib
import itertools
from collections.abc import Callable, Sequence
from typing import Self

from axletree import _core
from axletree._base.shapes import PartialShape
from axletree._core import Symbol
from axletree._graph.context import AnyContext
from axletree._graph.function import Function, call
from axletree._graph.trace import Trace, new_trace, register_backend, set_default_backend
from axletree._tensors.dispatch import apply_all
from axletree._tensors.scope import Override, current_scope
from axletree._tensors.tensor import Tensor, TensorLike, handle_of, tensor_of
from axletree.errors import FailedPreconditionError, InvalidArgumentError

__all__ = [
    "Operation",
    "Symbol",
    "Trace",
    "new_trace",
    "register_backend",
    "run_model",
    "set_default_backend",
]

_numbers = itertools.count()


class Operation:
    """A call of a primitive or a registered function, in the context where it is made.

    Give it its type, then its name, then its attributes. Only a traced one needs a name.
    """

    def __init__(self) -> None:
        self._runner = current_scope().runner
        self._type = ""
        self._function: Function | None = None
        self._name = ""
        self._attrs: dict[str, object] = {}
        self._inputs: list[Tensor] = []

    def set_type(self, op_type: str, /) -> Self:
        self._require(not self._name, "its type cannot change once it is named")
        native = _core.Op(self._runner._native, op_type, (), ()).function
        self._type, self._function = op_type, None if native is None else Function(native)
        return self

    def set_name(self, name: str, /) -> Self:
        self._require(bool(self._type), "it needs a type before a name")
        self._require(not self._name, "it is already named")
        self._name = name
        return self

    def set_attr(self, name: str, value: object, /) -> Self:
        """Set an attribute. A `Symbol` leaves it to the caller of the function being traced."""
        self._require(self._is_complete, "it needs a type and a name before attributes")
        if isinstance(value, Tensor):
            value = handle_of(value)
        self._attrs[name] = value.lengths if isinstance(value, PartialShape) else _frozen(value)
        return self

    def add_inputs(self, *inputs: TensorLike) -> Self:
        """Add inputs. The length and types of a list among them must be set as attributes."""
        self._inputs += [tensor_of("add_inputs", x) for x in inputs]
        return self

    def execute(self) -> list[Tensor]:
        if not self._is_complete:
            raise InvalidArgumentError("Operation: it needs a type, and a name if it is traced")
        inputs, attrs = tuple(self._inputs), tuple(self._attrs.items())
        with Override(runner=self._runner, node_name=self._name):
            if self._function is None:
                return apply_all(self._type, inputs, attrs)
            return call(self._function, inputs, attrs)

    @property
    def _is_complete(self) -> bool:
        return bool(self._type and (self._name or not self._runner.is_tracing))

    def _require(self, condition: bool, reason: str) -> None:
        if not condition:
            raise FailedPreconditionError(f"Operation: {reason}")


def run_model(
    context: AnyContext,
    model: Callable[..., Sequence[Tensor | None]],
    inputs: Sequence[Tensor],
    *,
    traced: bool,
) -> list[Tensor | None]:
    """Call `model(*inputs)` directly, or trace, register, call and remove it. None stays None."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(context)
        if not traced:
            return list(model(*inputs))
        with new_trace(f"model_{next(_numbers)}") as trace:
            outputs = model(*[trace.parameter(x.partial_shape, x.dtype) for x in inputs])
        context.add_function(trace.finish([y for y in outputs if y is not None]))
        stack.callback(context.remove_function, trace.name)
        op = Operation().set_type(trace.name).set_name(trace.name).add_inputs(*inputs)
        results = iter(op.execute())
        return [None if y is None else next(results) for y in outputs]


def _frozen(value: object) -> object:
    """Turn lists into tuples, since gradients are cached by attributes."""
    return tuple(map(_frozen, value)) if isinstance(value, list | tuple) else value

"""`function`: Python code that is traced once for each signature, and then runs in the core."""

from __future__ import annotations

import functools
import itertools
import threading
import warnings
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from types import MethodType
from typing import Any, Generic, NamedTuple, ParamSpec, TypeVar, overload

from axletree._base.dtypes import RESOURCE
from axletree._base.nests import Structure, flatten, unflatten
from axletree._base.shapes import TensorSpec, UnknownLength, any_spec
from axletree._graph.function import Function, call, replay
from axletree._graph.object_state import Same, state_of
from axletree._graph.trace import Argument, Body, InliningTrace, new_trace
from axletree._ops.creation import asarray
from axletree._ops.inputs import as_input
from axletree._state.variable import Variable
from axletree._tensors.dispatch import constant
from axletree._tensors.operands import as_tensor
from axletree._tensors.scope import DEFAULT_RUNNER, Scope, current_scope
from axletree._tensors.tensor import Tensor, TensorLike, handle_of, is_traced, lengths_of, spec_of
from axletree.errors import FailedPreconditionError, InvalidArgumentError

P = ParamSpec("P")
R = TypeVar("R")

_MOST_TRACES = 64
_CHANGES_BEFORE_WARNING = 8  # A few can be a set-up on first use.
_TENSOR = object()
_OUTPUTS = (TensorLike, UnknownLength)


class _Traced(NamedTuple):
    function: Function  # It takes the tensors among the arguments, and then the captures.
    captures: list[Tensor]
    results: list[object]  # The leaves that the Python code returned, with _TENSOR for outputs.
    structure: Structure


class TracedFunction(Generic[P, R]):
    """What `function` returns."""

    def __init__(self, code: Callable[P, R], signature: Sequence[TensorSpec] | None) -> None:
        functools.update_wrapper(self, code, updated=())
        self._code = code
        self._name: str = getattr(code, "__name__", type(code).__name__)
        self._signature = None if signature is None else _check_specs(self._name, signature)
        self._traces: OrderedDict[Hashable, _Traced] = OrderedDict()
        self._traces_by_instance: dict[int, OrderedDict[Hashable, _Traced]] = {}
        self._lock = threading.Lock()
        self._changes = itertools.count(1)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        if instance is None:
            return self
        # Each instance has traces of its own, which go when it does.
        bound = TracedFunction(MethodType(self._code, instance), self._signature)
        with self._lock:
            if id(instance) not in self._traces_by_instance:
                weakref.finalize(instance, self._traces_by_instance.pop, id(instance))
            bound._traces = self._traces_by_instance.setdefault(id(instance), bound._traces)
        bound._lock, bound._changes = self._lock, self._changes
        return bound

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        if self._signature is None:
            given, structure = flatten((args, kwargs))
            leaves = described = list(map(_as_leaf, given))
        else:
            leaves = self._conform(self._signature, args, kwargs)
            described, structure = flatten((self._signature, {}))
        traced = self._lookup(described, structure)
        tensors = [leaf for leaf in leaves if isinstance(leaf, Tensor)]
        outputs = iter(call(traced.function, tensors + traced.captures))
        results = [next(outputs) if leaf is _TENSOR else leaf for leaf in traced.results]
        result: R = unflatten(traced.structure, results)
        return result

    def export(self, *specs: TensorSpec) -> Function:
        """Return a function that stands alone, with the present values of variables as constants.

        It takes one input for each spec, by default those of the signature. It returns the tensors
        of the result in order, named by their keys if that is a dict.
        """
        specs = _check_specs(self._name, specs or self._signature or ())
        traced = self._trace(*flatten((specs, {})))
        with _FreezingTrace(self._name) as trace:
            inputs = [trace._parameter(spec) for spec in traced.function.inputs[: len(specs)]]
            captures = [
                x if x.dtype is RESOURCE else constant(handle_of(x)) for x in traced.captures
            ]
            outputs = replay(traced.function, inputs + captures)
        return trace._finish(inputs, outputs, _output_names(traced), self.__doc__ or "")

    def _conform(
        self, signature: tuple[TensorSpec, ...], args: Sequence[object], kwargs: dict[str, Any]
    ) -> list[Any]:
        if kwargs or len(args) != len(signature):
            raise TypeError(f"{self._name}: expected {len(signature)} positional argument(s)")
        if any(isinstance(arg, Variable) for arg in args):
            raise TypeError(f"{self._name}: a signature takes tensors; pass `variable.read()`")
        pairs = zip(args, signature, strict=True)
        return [as_input(self._name, arg, spec.dtype) for arg, spec in pairs]

    def _key(self, leaves: list[Any], structure: Structure) -> Hashable:
        return structure, state_of(self._code), tuple([_key_of(self._name, x) for x in leaves])

    def _lookup(self, leaves: list[Any], structure: Structure) -> _Traced:
        key = self._key(leaves, structure)
        with self._lock:
            if (traced := self._traces.get(key)) is not None:
                self._traces.move_to_end(key)
                return traced
        traced = self._trace(leaves, structure)
        if self._key(leaves, structure) != key:
            # The core would not repeat what the code has just done to its objects.
            if next(self._changes) == _CHANGES_BEFORE_WARNING:
                warnings.warn(
                    f"{self._name} changes an attribute of an argument, so it is traced on every "
                    "call; keep that value in a Variable, or change it outside",
                    RuntimeWarning,
                    stacklevel=3,
                )
        # A tensor of an enclosing trace is of no use to a later call.
        elif not any(is_traced(x) for x in traced.captures):
            with self._lock:
                self._traces[key] = traced
                if len(self._traces) > _MOST_TRACES:
                    self._traces.popitem(last=False)
        return traced

    def _trace(self, leaves: list[Any], structure: Structure) -> _Traced:
        with Body(new_trace(self._name)) as body:
            args, kwargs = unflatten(structure, [_stand_in(body, leaf) for leaf in leaves])
            results, returned = flatten(self._code(*args, **kwargs))
            if any(hasattr(y, "__dataclass_fields__") for y in results):
                raise TypeError(f"{self._name}: return a named tuple rather than a dataclass")
            outputs = [as_tensor(self._name, y) for y in results if isinstance(y, _OUTPUTS)]
        return _Traced(
            body.finish(outputs),
            body.captures,
            [_TENSOR if isinstance(y, _OUTPUTS) else y for y in results],
            returned,
        )


class _FreezingTrace(InliningTrace):
    """Turns each read of a variable into a constant."""

    def __init__(self, name: str, /) -> None:
        super().__init__(name)
        self._outer = current_scope().runner  # It knows the devices that were added.

    def _run(self, callee: Any, inputs: Sequence[Tensor], attrs: Any, scope: Scope) -> list[Any]:
        if all(is_traced(x) for x in inputs):
            return super()._run(callee, inputs, attrs, scope)
        if callee != "read_variable":
            raise FailedPreconditionError(
                f"export: {self.name} changes a variable, reads one in a custom gradient, draws "
                "random numbers or uses a queue, so it cannot stand alone"
            )
        resource = handle_of(inputs[0])
        reader = DEFAULT_RUNNER if self._outer.is_tracing or resource.is_on_host else self._outer
        return [handle_of(constant(reader._native.execute(callee, (resource,), attrs)))]


@overload
def function(
    code: Callable[P, R], /, *, signature: Sequence[TensorSpec] | None = None
) -> TracedFunction[P, R]: ...
@overload
def function(
    *, signature: Sequence[TensorSpec] | None = None
) -> Callable[[Callable[P, R]], TracedFunction[P, R]]: ...
def function(code: Any = None, /, *, signature: Sequence[TensorSpec] | None = None) -> Any:
    """Trace Python code when it is first called, and from then on run it in the core.

    It is traced again for tensors of other types or shapes, for other Python values, and when the
    attributes of an argument have changed. With a `signature`, one trace serves all the tensors
    that fit it.
    """
    if code is None:
        return functools.partial(function, signature=signature)
    if not callable(code):
        raise TypeError(f"function: expected something to call, got {type(code).__name__}")
    return TracedFunction(code, signature)


def _check_specs(name: str, specs: Sequence[TensorSpec]) -> tuple[TensorSpec, ...]:
    for spec in specs:
        if not isinstance(spec, TensorSpec):
            raise TypeError(f"{name}: expected a TensorSpec, got {type(spec).__name__}")
    return tuple(specs)


def _as_leaf(value: object) -> object:
    is_foreign_array = not isinstance(value, TensorLike) and hasattr(value, "__dlpack__")
    return asarray(value, copy=True) if is_foreign_array else value


def _key_of(name: str, leaf: object) -> Hashable:
    if isinstance(leaf, Tensor):
        return leaf.dtype, lengths_of(leaf)
    if isinstance(leaf, Variable | UnknownLength):
        return Same(leaf)
    if not isinstance(leaf, Hashable):
        raise InvalidArgumentError(
            f"{name}: an argument of type {type(leaf).__name__} is neither a tensor nor hashable"
        )
    # As text, -0.0 differs from 0.0, and NaN equals NaN.
    return type(leaf), repr(leaf) if isinstance(leaf, float | complex) else leaf, state_of(leaf)


def _stand_in(body: Body, leaf: object) -> object:
    if isinstance(leaf, Tensor):
        leaf = spec_of(leaf)
    if not isinstance(leaf, TensorSpec):
        return leaf
    return Argument(
        handle_of(body.parameter(any_spec(leaf.shape, leaf.dtype, leaf.name or "input")))
    )


def _output_names(traced: _Traced) -> list[str] | None:
    _, keys, members = traced.structure or (None, None, ())
    if keys is None or any(members):
        return None
    return [str(key) for key, leaf in zip(keys, traced.results, strict=True) if leaf is _TENSOR]

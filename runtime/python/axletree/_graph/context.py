"""Contexts: what runs ops, or collects them."""

from collections.abc import Sequence

from axletree import _core
from axletree._base.native import DEFAULT_CPU_DEVICES
from axletree._base.shapes import as_int
from axletree._graph.function import Function
from axletree._tensors.scope import Block, Runner, Scope
from axletree._tensors.tensor import Tensor
from axletree.errors import InvalidArgumentError


class AnyContext(Runner, Block):
    """What immediate contexts, graphs and traces share. Ops in a `with` block go to it."""

    def _change(self, scope: Scope) -> Scope:
        return scope._replace(runner=self)

    def add_function(self, function: Function, /, gradient: Function | None = None) -> None:
        """Make a function known by its name, and optionally attach its gradient function.

        That takes the function's inputs and a gradient for each floating-point output, and returns
        the gradients of the leading inputs.
        """
        if not isinstance(function, Function) or not isinstance(gradient, Function | None):
            raise InvalidArgumentError(f"add_function: expected a Function, got {function!r}")
        self._native.add_function(function._native, None if gradient is None else gradient._native)

    def remove_function(self, name: str, /) -> None:
        self._native.remove_function(name)

    @property
    def functions(self) -> list[Function]:
        return list(map(Function, self._native.functions()))

    def finish(self, outputs: Sequence[Tensor], /) -> Function:
        """End a trace. No other context can be finished."""
        raise InvalidArgumentError(f"finish: a {type(self).__name__} is not a trace")


class Context(AnyContext):
    """Runs ops. An asynchronous one does so on a thread of its own, while Python goes on.

    The end of a `with` block waits for pending work. Without `automatic_copies`, an input on
    another device than its op is an error.
    """

    def __init__(
        self,
        *,
        asynchronous: bool = False,
        cpu_devices: int = DEFAULT_CPU_DEVICES,
        automatic_copies: bool = True,
    ) -> None:
        count = as_int("Context", "cpu_devices", cpu_devices)
        options = _core.Options(bool(asynchronous), count, bool(automatic_copies))
        super().__init__(_core.Context.immediate(options))

    def wait(self) -> None:
        """Finish pending work and raise its first error, as later ops do until it is cleared."""
        self._native.wait()

    def clear_error(self) -> None:
        """Finish pending work and forget its error. Tensors that failed stay failed."""
        self._native.clear_error()

    def __exit__(self, *exception: object) -> None:
        super().__exit__(*exception)
        if exception[0] is None:
            self.wait()

"""Rules that move variables against their gradients. Their steps can be traced."""

from collections.abc import Iterable, Sequence

from axletree._base.dtypes import COMPLEXES, widened_dtype
from axletree._ops.arithmetic import conj
from axletree._ops.creation import zeros_like
from axletree._ops.maths import sqrt
from axletree._state.variable import Variable, source_of
from axletree._tensors.dispatch import cast
from axletree._tensors.operands import widened
from axletree._tensors.placement import list_devices, on_device
from axletree._tensors.scope import unrecorded
from axletree._tensors.tensor import Operand, Tensor, check_like, handle_of, tensor_of
from axletree.errors import InvalidArgumentError

__all__ = ["SGD", "Adam"]


class _Optimizer:
    def __init__(self, variables: Iterable[Variable], learning_rate: Operand) -> None:
        self.variables = tuple(variables)
        self._learning_rate = learning_rate
        for variable in self.variables:
            if not isinstance(variable, Variable):
                raise TypeError(f"{self._name}: expected variables, got {type(variable).__name__}")

    @property
    def _name(self) -> str:
        return type(self).__name__

    @property
    def state(self) -> dict[str, Variable]:
        """The variables in which it remembers earlier steps. Save and assign them to resume."""
        kinds = self._memory().items()
        return {
            f"{kind}.{index}": each for kind, slots in kinds for index, each in enumerate(slots)
        }

    def _memory(self) -> dict[str, list[Variable]]:
        raise NotImplementedError

    def apply(self, gradients: Sequence[Tensor | None], /) -> list[Tensor]:
        """Take one step, and return the new values. A variable whose gradient is None stays."""
        self._check(gradients)
        with unrecorded():
            return [
                variable.read() if g is None else variable.assign_add(self._move(index, g))
                for index, (variable, g) in enumerate(zip(self.variables, gradients, strict=True))
            ]

    def _direction(self, index: int, gradient: Tensor) -> Tensor:
        raise NotImplementedError

    def _move(self, index: int, gradient: Tensor) -> Tensor:
        rate, wide = -self._learning_rate, widened(gradient)
        scale = cast(rate, wide.dtype) if isinstance(rate, Tensor) else rate
        return cast(self._direction(index, wide) * scale, gradient.dtype)

    def _check(self, gradients: Sequence[Tensor | None]) -> None:
        """Refuse a step before any variable has moved."""
        if len(gradients) != len(self.variables):
            raise InvalidArgumentError(
                f"{self._name}: {len(gradients)} gradient(s) for {len(self.variables)} variable(s)"
            )
        for variable, gradient in zip(self.variables, gradients, strict=True):
            if gradient is not None:
                check_like(tensor_of(self._name, gradient), variable, f"{self._name}: a gradient")

    def _zeros(self) -> list[Variable]:
        return [
            Variable(zeros_like(x, dtype=widened_dtype(x.dtype)), trainable=False)
            for x in self.variables
        ]


class SGD(_Optimizer):
    """Stochastic gradient descent. For a rate that changes, pass a variable."""

    def __init__(
        self, variables: Iterable[Variable], learning_rate: Operand, *, momentum: float = 0
    ) -> None:
        super().__init__(variables, learning_rate)
        self._momentum = momentum
        self._velocities = self._zeros() if momentum else []

    def _memory(self) -> dict[str, list[Variable]]:
        return {"velocity": self._velocities}

    def _direction(self, index: int, gradient: Tensor) -> Tensor:
        if not self._momentum:
            return gradient
        velocity = self._velocities[index]
        return velocity.assign(velocity * self._momentum + gradient)


class Adam(_Optimizer):
    """The method of Kingma and Ba (2015). For a rate that changes, pass a variable."""

    def __init__(
        self,
        variables: Iterable[Variable],
        learning_rate: Operand = 1e-3,
        *,
        betas: tuple[float, float] = (0.9, 0.999),
        epsilon: float = 1e-8,
    ) -> None:
        super().__init__(variables, learning_rate)
        self._betas, self._epsilon = betas, epsilon
        self._moments = self._zeros(), self._zeros()
        self._steps = list(map(_counter_beside, self.variables))

    def _memory(self) -> dict[str, list[Variable]]:
        return {"mean": self._moments[0], "square": self._moments[1], "step": self._steps}

    def _direction(self, index: int, gradient: Tensor) -> Tensor:
        step = self._steps[index].assign_add(1.0)

        def average(order: int, sample: Tensor) -> Tensor:
            moment, beta = self._moments[order][index], self._betas[order]
            biased = moment.assign(moment * beta + sample * (1 - beta))
            return biased / cast(1 - beta**step, sample.dtype)

        square = gradient * (conj(gradient) if gradient.dtype in COMPLEXES else gradient)
        return average(0, gradient) / (sqrt(average(1, square)) + self._epsilon)


def _counter_beside(variable: Variable) -> Variable:
    """On another device than the host, a step could not otherwise run there whole."""
    is_away = not handle_of(source_of("Adam", variable)).is_on_host
    follows = is_away and any(device.name == variable.device for device in list_devices())
    with on_device(variable.device if follows else None):
        return Variable(0.0, trainable=False)

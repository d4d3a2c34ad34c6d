"""Trains a small convolutional network on scikit-learn's handwritten digits.

Needs: scikit-learn
"""

import math
from collections.abc import Iterator, Sequence

from train_digits import Digits, load

import axletree as ax

BATCH = 32
EPOCHS = 8
RATE = 0.01
SHAPES = [(8, 1, 3, 3), (16, 8, 3, 3), (10, 16 * 2 * 2)]


def initial_weights(seed: int) -> list[ax.Tensor]:
    random, weights = ax.random.Generator(seed), []
    for shape in SHAPES:
        weights.append(random.normal(shape, dtype=ax.float32) * (2 / math.prod(shape[1:])) ** 0.5)
        weights.append(ax.zeros(shape[0], dtype=ax.float32))
    return weights


def logits(weights: Sequence[ax.TensorLike], images: ax.Tensor) -> ax.Tensor:
    x = ax.reshape(images, (None, 1, 8, 8))
    for filters, bias in (weights[:2], weights[2:4]):
        x = ax.nn.max_pool2d(ax.nn.relu(ax.nn.conv2d(x, filters, bias, padding=1)), 2)
    return ax.nn.linear(ax.reshape(x, (None, -1)), *weights[4:])


def batches(digits: Digits) -> Iterator[Digits]:
    random, count = ax.random.Generator(1), len(digits.labels)
    for _ in range(EPOCHS):
        order = random.permutation(count)
        for start in range(0, count, BATCH):
            chosen = order[start : start + BATCH]
            yield Digits(digits.images[chosen], digits.labels[chosen])


def train(digits: Digits, seed: int) -> list[ax.Variable]:
    weights = list(map(ax.Variable, initial_weights(seed)))
    optimizer = ax.optimizers.Adam(weights, RATE)

    @ax.function
    def step(batch: Digits) -> None:
        with ax.GradientTape() as tape:
            loss = ax.mean(ax.nn.cross_entropy(logits(weights, batch.images), batch.labels))
        optimizer.apply(tape.gradient(loss, weights))

    for batch in batches(digits):
        step(batch)
    return weights


def accuracy(weights: Sequence[ax.TensorLike], digits: Digits) -> float:
    return float(ax.mean(ax.argmax(logits(weights, digits.images), axis=1) == digits.labels))


def main() -> None:
    digits, held_out = load()
    print(f"held-out accuracy: {accuracy(train(digits, seed=0), held_out):.4f}")


if __name__ == "__main__":
    main()

"""Trains a small network on scikit-learn's handwritten digits, fed through a queue.

Needs: scikit-learn
"""

import argparse
import itertools
import threading
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import axletree as ax

BATCH = 64
WIDTHS = (64, 128, 10)


class Digits(NamedTuple):
    images: ax.Tensor
    labels: ax.Tensor


def load() -> tuple[Digits, Digits]:
    """Return the digits to train on, and a fifth that is held out."""
    images, labels = load_digits(return_X_y=True)
    parts = train_test_split(images / 16, labels, test_size=0.2, random_state=0, stratify=labels)
    train, held_out = (
        Digits(ax.asarray(x, dtype=ax.float32), ax.asarray(y, dtype=ax.int64))
        for x, y in zip(parts[:2], parts[2:], strict=True)
    )
    return train, held_out


def initial_weights(seed: int) -> list[ax.Tensor]:
    random, weights = ax.random.Generator(seed), []
    for inputs, outputs in itertools.pairwise(WIDTHS):
        weights.append(random.normal((outputs, inputs), dtype=ax.float32) * (2 / inputs) ** 0.5)
        weights.append(ax.zeros(outputs, dtype=ax.float32))
    return weights


def logits(weights: Sequence[ax.TensorLike], images: ax.Tensor) -> ax.Tensor:
    return ax.nn.linear(ax.nn.relu(ax.nn.linear(images, *weights[:2])), *weights[2:])


def loss(weights: Sequence[ax.TensorLike], batch: Digits) -> ax.Tensor:
    return ax.mean(ax.nn.cross_entropy(logits(weights, batch.images), batch.labels))


def accuracy(weights: Sequence[ax.TensorLike], digits: Digits) -> float:
    return float(ax.mean(ax.argmax(logits(weights, digits.images), axis=1) == digits.labels))


def queued_batches(digits: Digits, epochs: int) -> Iterator[Digits]:
    """Shuffle on another thread, which stays at most a few batches ahead."""
    rows = ax.concat([digits.images, ax.astype(digits.labels[:, None], ax.float32)], axis=1)
    queue = ax.FifoQueue(4 * BATCH, ax.float32, rows.shape[1:])

    def produce() -> None:
        random = ax.random.Generator(1)
        try:
            for _ in range(epochs):
                queue.put_many(rows[random.permutation(len(rows))])
        finally:
            queue.close()

    threading.Thread(target=produce, daemon=True).start()
    while True:
        try:
            batch = queue.take_many(BATCH, up_to=True)
        except ax.errors.OutOfRangeError:
            return
        yield Digits(batch[:, :-1], ax.astype(batch[:, -1], ax.int64))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=40)
    parser.add_argument("--save", metavar="FILE", help="for run_saved.c, or ax.load_function")
    options = parser.parse_args()

    train, held_out = load()
    weights = [ax.Variable(value) for value in initial_weights(seed=0)]
    optimizer = ax.optimizers.Adam(weights, 3e-3)

    @ax.function
    def step(batch: Digits) -> None:
        with ax.GradientTape() as tape:
            value = loss(weights, batch)
        optimizer.apply(tape.gradient(value, weights))

    for batch in queued_batches(train, options.epochs):
        step(batch)
    print(f"training loss: {float(loss(weights, train)):.4f}")
    print(f"held-out accuracy: {accuracy(weights, held_out):.4f}")

    if options.save:
        classify = ax.function(lambda images: ax.nn.softmax(logits(weights, images)))
        images = ax.TensorSpec((None, WIDTHS[0]), ax.float32, "images")
        ax.save_function(classify.export(images), options.save)


if __name__ == "__main__":
    main()

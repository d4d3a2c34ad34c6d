"""Trains the digits model on two worker processes at once, and checks it against one device.

Needs: axletree[remote] scikit-learn
"""

import argparse
import contextlib
import subprocess
import sys
from collections.abc import Iterator, Sequence

import train_digits as digits

import axletree as ax
from axletree.devices import ParallelDevice, cross_sum
from axletree.remote import Cluster


@contextlib.contextmanager
def worker() -> Iterator[str]:
    command = [sys.executable, "-m", "axletree.worker"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout is not None
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


@ax.function
def gradients(weights: Sequence[ax.Variable], batch: digits.Digits) -> list[ax.Tensor]:
    with ax.GradientTape() as tape:
        loss = digits.loss(weights, batch)
    return list(tape.gradient(loss, weights))


def train(
    initial: Sequence[ax.Tensor], batches: Sequence[digits.Digits], replicas: int
) -> list[ax.Variable]:
    """The same code serves one device and a parallel one, where `cross_sum` joins the replicas."""
    weights = [ax.Variable(value) for value in initial]
    update = ax.function(ax.optimizers.SGD(weights, 0.2 / replicas, momentum=0.5).apply)
    for batch in batches:
        update([cross_sum(gradient) for gradient in gradients(weights, batch)])
    return weights


def train_in_parallel(
    device: ParallelDevice, initial: Sequence[ax.Tensor], batches: Sequence[digits.Digits]
) -> list[ax.Tensor]:
    count = len(device.components)

    def split(x: ax.Tensor) -> ax.Tensor:
        return device.pack([x[index::count] for index in range(count)])

    copies = [device.pack([value] * count) for value in initial]
    shards = [digits.Digits(*map(split, batch)) for batch in batches]
    with ax.device(device.name):
        weights = train(copies, shards, count)
    return [device.unpack(weight)[0].to_device("/device:CPU:0") for weight in weights]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=10)
    epochs = parser.parse_args().epochs

    examples, held_out = digits.load()
    batches = [b for b in digits.queued_batches(examples, epochs) if len(b.labels) == digits.BATCH]
    initial = digits.initial_weights(seed=0)
    alone = train(initial, batches, replicas=1)
    with worker() as first, worker() as second, Cluster({"worker": [first, second]}) as cluster:
        name = "/job:localhost/replica:0/task:0/device:PARALLEL:0"
        with ParallelDevice(name, cluster.devices) as device:
            together = train_in_parallel(device, initial, batches)

    difference = max(float(ax.max(abs(a - b))) for a, b in zip(alone, together, strict=True))
    print(f"held-out accuracy: {digits.accuracy(together, held_out):.4f}")
    print(f"largest difference from one device: {difference:.1e}")


if __name__ == "__main__":
    main()

"""Times ops, a model and the import, beside PyTorch and NumPy."""

import itertools
import subprocess
import sys
from collections.abc import Iterator

import embed_sentences
import numpy
import psutil
import torch
import train_digits
import transformers

import axletree as ax
from benchmarks.runtime.pairing import Pair, in_turns

_IMPORT = "import time; start = time.perf_counter(); import {}; print(time.perf_counter() - start)"


def compare() -> Iterator[Pair]:
    yield Pair("Eager add of four floats", "PyTorch", *_add(), 1)
    yield Pair("1024 x 1024 float32 matmul", "NumPy", *_matmul(), 1 / 0.9)
    yield Pair("MiniLM forward pass, 8 x 128 tokens", "PyTorch", *_minilm(), 1.25)
    yield Pair("`import`", "PyTorch", _import("torch"), _import("axletree"), 0.1)


def _add() -> tuple[float, float]:
    theirs, ours = torch.ones(4), ax.ones(4, dtype=ax.float32)
    return in_turns(lambda: theirs + theirs, lambda: ours + ours)


def _matmul() -> tuple[float, float]:
    a, b = numpy.random.default_rng(0).normal(size=(2, 1024, 1024)).astype("float32")
    x, y = ax.asarray(a, copy=True), ax.asarray(b, copy=True)
    numpy.testing.assert_allclose(x @ y, a @ b, atol=1e-3)
    return in_turns(lambda: a @ b, lambda: x @ y)


def _minilm() -> tuple[float, float]:
    folder = embed_sentences.find_model(embed_sentences.MODEL)
    ids = numpy.random.default_rng(0).integers(1000, 30000, (8, 128))
    mask = numpy.ones_like(ids)
    reference = transformers.AutoModel.from_pretrained(folder).eval()
    reference.pooler = None  # The embedding does not use this layer.
    encode = ax.function(embed_sentences.Bert(folder).encode)

    def theirs() -> object:
        with torch.inference_mode():
            return reference(torch.from_numpy(ids), torch.from_numpy(mask)).last_hidden_state

    numpy.testing.assert_allclose(encode(ids, mask), theirs(), atol=1e-4)
    return in_turns(theirs, lambda: encode(ids, mask))


def _import(module: str) -> float:
    command = [sys.executable, "-c", _IMPORT.format(module)]
    return sorted(float(subprocess.check_output(command)) for _ in range(7))[3]


def memory_while_training(*, traced: bool) -> list[int]:
    """Return the resident size after 1,000, 10,000 and 100,000 steps of the digits model."""
    weights = [ax.Variable(value) for value in train_digits.initial_weights(0)]
    optimizer = ax.optimizers.Adam(weights)

    def step(batch: train_digits.Digits) -> None:
        with ax.GradientTape() as tape:
            loss = train_digits.loss(weights, batch)
        optimizer.apply(tape.gradient(loss, weights))

    run = ax.function(step) if traced else step
    batches, sizes = train_digits.queued_batches(train_digits.load()[0], epochs=5000), []
    for count in (1000, 9000, 90000):
        for batch in itertools.islice(batches, count):
            run(batch)
        sizes.append(psutil.Process().memory_info().rss)
    return sizes

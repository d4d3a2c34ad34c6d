"""Times ops, a model and the import, beside PyTorch and NumPy."""

import functools
import itertools
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

import embed_sentences
import numpy
import onnxruntime
import psutil
import torch
import train_digits
import transformers
from huggingface_hub import hf_hub_download

import axletree as ax
from benchmarks.runtime.agreeing import as_torch
from benchmarks.runtime.pairing import Pair, in_turns

_IMPORT = "import time; start = time.perf_counter(); import {}; print(time.perf_counter() - start)"


_SMALL_OPS = [
    "x + y",
    "xp.add(x, y)",
    "x + 1.0",
    "2 * x",
    "x[1]",
    "x[1:3]",
    "m[1, 1:]",
    "xp.sum(x)",
    "xp.sum(m, axis=1)",
    "xp.exp(x)",
]


def compare() -> Iterator[Pair]:
    for code in _SMALL_OPS:
        yield Pair(f"`{code.replace('xp.', 'ax.')}` of four floats", "PyTorch", *_small(code), 0.8)
    yield Pair("Traced training step of a small MLP", "PyTorch, eager", *_training_step(), 0.5)
    yield Pair("1024 x 1024 float32 matmul", "NumPy", *_matmul(), 1 / 0.9)
    yield Pair("3 x 3 convolution of 8 x 64 x 56 x 56", "PyTorch", *_convolution(64, 56), 1.5)
    yield Pair("3 x 3 convolution of 8 x 256 x 14 x 14", "PyTorch", *_convolution(256, 14), 1.5)
    yield from _minilm()
    yield Pair("`import`", "PyTorch", _import("torch"), _import("axletree"), 1 / 15)


def _small(code: str) -> tuple[float, float]:
    def call_in(xp: Any) -> Any:
        shapes = {"x": 4, "y": 4, "m": (2, 2)}
        names = {name: xp.ones(shape, dtype=xp.float32) for name, shape in shapes.items()}
        return eval(f"lambda: {code}", {"xp": xp, **names})

    return in_turns(call_in(torch), call_in(ax))


def _training_step() -> tuple[float, float]:
    """Both sides take steps of Adam for the digits model, on one batch."""
    batch = train_digits.Digits(*(part[: train_digits.BATCH] for part in train_digits.load()[0]))
    weights = list(map(ax.Variable, train_digits.initial_weights(0)))
    optimizer = ax.optimizers.Adam(weights)
    images, labels = map(as_torch, batch)
    parameters = [as_torch(x).requires_grad_() for x in weights]
    adam, layers = torch.optim.Adam(parameters), torch.nn.functional

    def theirs() -> None:
        adam.zero_grad()
        hidden = layers.relu(layers.linear(images, *parameters[:2]))
        layers.cross_entropy(layers.linear(hidden, *parameters[2:]), labels).backward()
        adam.step()

    @ax.function
    def ours(batch: train_digits.Digits) -> None:
        with ax.GradientTape() as tape:
            loss = train_digits.loss(weights, batch)
        optimizer.apply(tape.gradient(loss, weights))

    return in_turns(theirs, lambda: ours(batch))


def _convolution(channels: int, side: int) -> tuple[float, float]:
    random = ax.random.Generator(0)
    x = random.normal((8, channels, side, side), dtype=ax.float32)
    filters = random.normal((channels, channels, 3, 3), dtype=ax.float32)
    theirs = functools.partial(
        torch.nn.functional.conv2d, as_torch(x), as_torch(filters), padding=1
    )
    ours = functools.partial(ax.nn.conv2d, x, filters, padding=1)
    numpy.testing.assert_allclose(ours(), theirs(), atol=1e-3)
    return in_turns(theirs, ours)


def _matmul() -> tuple[float, float]:
    a, b = numpy.random.default_rng(0).normal(size=(2, 1024, 1024)).astype("float32")
    x, y = ax.asarray(a, copy=True), ax.asarray(b, copy=True)
    numpy.testing.assert_allclose(x @ y, a @ b, atol=1e-3)
    return in_turns(lambda: a @ b, lambda: x @ y)


def _minilm() -> Iterator[Pair]:
    folder = embed_sentences.find_model(embed_sentences.MODEL)
    ids = numpy.random.default_rng(0).integers(1000, 30000, (8, 128))
    mask = numpy.ones_like(ids)
    reference = transformers.AutoModel.from_pretrained(folder).eval()
    reference.pooler = None  # The embedding does not use this layer.
    encode = ax.function(embed_sentences.Bert(folder).encode)

    def theirs() -> object:
        with torch.inference_mode():
            return reference(torch.from_numpy(ids), torch.from_numpy(mask)).last_hidden_state

    session = onnxruntime.InferenceSession(
        hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    )
    feeds = {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids * 0}
    peers = ("PyTorch", theirs, 1.25), ("ONNX Runtime", lambda: session.run(None, feeds)[0], 1.1)
    for name, peer, target in peers:
        numpy.testing.assert_allclose(encode(ids, mask), peer(), atol=1e-4)
        times = in_turns(peer, lambda: encode(ids, mask))
        yield Pair("MiniLM forward pass, 8 x 128 tokens", name, *times, target)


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

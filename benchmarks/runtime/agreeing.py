"""Checks that whole models give the results that they give in PyTorch."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import continue_text
import embed_sentences
import numpy
import torch
import train_convolutions
import train_digits
import transformers

import axletree as ax

_SEEDS = range(3)
_TEXT = "A wheel is the standard archive format for Python packages. It holds compiled code, so"


class Agreement(NamedTuple):
    subject: str
    theirs: str
    ours: str
    holds: bool


def as_torch(x: ax.TensorLike) -> Any:
    return torch.from_numpy(numpy.array(x))


def compare() -> Iterator[Agreement]:
    digits, held_out = train_digits.load()
    for seed in _SEEDS:
        theirs = _accuracy_in_torch(digits, held_out, seed)
        ours = train_convolutions.accuracy(train_convolutions.train(digits, seed), held_out)
        subject = f"Held-out accuracy of the CNN, seed {seed}"
        yield Agreement(subject, f"{theirs:.4f}", f"{ours:.4f}", ours >= theirs - 0.01)
    yield from _half_precision()


def _accuracy_in_torch(
    digits: train_digits.Digits, held_out: train_digits.Digits, seed: int
) -> float:
    weights = [as_torch(x).requires_grad_() for x in train_convolutions.initial_weights(seed)]
    optimizer, layers = torch.optim.Adam(weights, train_convolutions.RATE), torch.nn.functional

    def logits(images: ax.Tensor) -> Any:
        x = as_torch(images).reshape(-1, 1, 8, 8)
        for filters, bias in (weights[:2], weights[2:4]):
            x = layers.max_pool2d(layers.relu(layers.conv2d(x, filters, bias, padding=1)), 2)
        return layers.linear(x.flatten(1), *weights[4:])

    for images, labels in train_convolutions.batches(digits):
        optimizer.zero_grad()
        layers.cross_entropy(logits(images), as_torch(labels)).backward()
        optimizer.step()
    return float((logits(held_out.images).argmax(1) == as_torch(held_out.labels)).double().mean())


def _half_precision() -> Iterator[Agreement]:
    """Two libraries round bfloat16 at different places, so each is held to PyTorch in float32."""
    folder = embed_sentences.find_model(continue_text.MODEL)
    ids = transformers.AutoTokenizer.from_pretrained(folder)(_TEXT)["input_ids"]

    def in_torch(dtype: Any) -> Any:
        model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=dtype)
        with torch.inference_mode():
            return model(torch.tensor([ids])).logits[0].float()

    exact, theirs = in_torch(torch.float32), in_torch(torch.bfloat16)
    ours = torch.from_dlpack(continue_text.Llama(folder).logits(ax.asarray(ids)))
    assert ours.dtype is torch.bfloat16
    errors = [float((logits - exact).abs().mean()) for logits in (theirs, ours)]
    subject = "SmolLM2-135M in bfloat16: mean error of the logits"
    yield Agreement(subject, f"{errors[0]:.3f}", f"{errors[1]:.3f}", errors[1] < 1.5 * errors[0])
    same = [int((logits.argmax(1) == exact.argmax(1)).sum()) for logits in (theirs, ours)]
    subject = f"SmolLM2-135M in bfloat16: same next token, of {len(ids)}"
    yield Agreement(subject, str(same[0]), str(same[1]), same[1] >= same[0] - 1)

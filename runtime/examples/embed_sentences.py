"""Turns sentences into vectors with a pretrained BERT, and prints how alike they are.

Needs: huggingface-hub safetensors tokenizers>=1
"""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

import tokenizers
from huggingface_hub import snapshot_download

import axletree as ax

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MOST_TOKENS = 256  # As the model's card says.
SENTENCES = ["A cat sits on the mat.", "A kitten rests on a rug.", "Interest rates rose again."]


class Bert:
    """The encoder of Devlin et al. (2019), with weights named as on the Hugging Face hub."""

    def __init__(self, folder: Path) -> None:
        self.config = json.loads((folder / "config.json").read_bytes())
        self.weights = ax.load_weights(folder / "model.safetensors")

    @ax.function
    def embed(self, ids: ax.Tensor, mask: ax.Tensor) -> ax.Tensor:
        """Return the mean of each sentence's tokens, scaled to a length of 1."""
        present = ax.astype(mask, ax.float32)[:, :, None]
        total = ax.sum(self.encode(ids, mask) * present, axis=1)
        return total / ax.sqrt(ax.sum(total * total, axis=1, keepdims=True))

    def encode(self, ids: ax.Tensor, mask: ax.Tensor) -> ax.Tensor:
        x = self._norm("embeddings", self._look_up(ids))
        penalty = ax.astype(ax.where(mask == 0, -1e30, 0.0), ax.float32)[:, None, None, :]
        for number in range(self.config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            attended = self._attend(f"{layer}.attention.self", x, penalty)
            x = self._add_and_norm(f"{layer}.attention.output", attended, x)
            wide = ax.nn.gelu(self._linear(f"{layer}.intermediate.dense", x))
            x = self._add_and_norm(f"{layer}.output", wide, x)
        return x

    def _look_up(self, ids: ax.Tensor) -> ax.Tensor:
        words, places, kinds = (
            self.weights[f"embeddings.{table}_embeddings.weight"]
            for table in ("word", "position", "token_type")
        )
        return words[ids] + (places[: ids.shape[1]] + kinds[0])

    def _attend(self, name: str, x: ax.Tensor, penalty: ax.Tensor) -> ax.Tensor:
        heads = self.config["num_attention_heads"]
        width = self.config["hidden_size"] // heads

        def by_head(part: str) -> ax.Tensor:
            split = ax.reshape(self._linear(f"{name}.{part}", x), (None, None, heads, width))
            return ax.permute_dims(split, (0, 2, 1, 3))

        scores = ax.nn.linear(by_head("query") * width**-0.5, by_head("key"))
        mixed = ax.nn.softmax(scores + penalty) @ by_head("value")
        return ax.reshape(ax.permute_dims(mixed, (0, 2, 1, 3)), (None, None, heads * width))

    def _add_and_norm(self, name: str, x: ax.Tensor, residual: ax.Tensor) -> ax.Tensor:
        return self._norm(name, self._linear(f"{name}.dense", x) + residual)

    def _linear(self, name: str, x: ax.Tensor) -> ax.Tensor:
        return ax.nn.linear(x, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])

    def _norm(self, name: str, x: ax.Tensor) -> ax.Tensor:
        scale, bias = (self.weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return ax.nn.layer_norm(x, scale, bias, epsilon=self.config["layer_norm_eps"])


def find_model(name: str) -> Path:
    if Path(name).is_dir():
        return Path(name)
    files = ["config.json", "model.safetensors", "tokenizer.json"]
    return Path(snapshot_download(name, allow_patterns=files))


def tokenize(folder: Path, sentences: Sequence[str]) -> tuple[ax.Tensor, ax.Tensor]:
    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.truncation = tokenizers.Truncation(MOST_TOKENS)
    tokenizer.padding = tokenizers.Padding()
    encoded = tokenizer.compile().encode_batch(list(sentences))
    ids, mask = [each.ids for each in encoded], [each.attention_mask for each in encoded]
    return ax.asarray(ids), ax.asarray(mask)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentences", nargs="*", default=SENTENCES)
    parser.add_argument("--model", default=MODEL, help="a name on the hub, or a folder")
    parser.add_argument("--json", action="store_true", help="print the vectors instead")
    options = parser.parse_args()

    folder = find_model(options.model)
    vectors = Bert(folder).embed(*tokenize(folder, options.sentences))
    if options.json:
        print(json.dumps(vectors.tolist()))
        return
    for row, sentence in zip((vectors @ vectors.T).tolist(), options.sentences, strict=True):
        print(*(f"{likeness:5.2f}" for likeness in row), sentence)


if __name__ == "__main__":
    main()

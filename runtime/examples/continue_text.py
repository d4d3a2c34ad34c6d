"""Continues a text with a language model that is published, and computed with, in bfloat16.

Needs: huggingface-hub safetensors tokenizers>=1
"""

import argparse
import json
from pathlib import Path

import tokenizers
from embed_sentences import find_model

import axletree as ax

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


class Llama:
    """The decoder of Touvron et al. (2023), with weights named as on the Hugging Face hub."""

    def __init__(self, folder: Path) -> None:
        self.config = json.loads((folder / "config.json").read_bytes())
        self.weights = ax.load_weights(folder / "model.safetensors", keep_halves=True)

    def logits(self, ids: ax.Tensor) -> ax.Tensor:
        """Return, for each token of one text, the scores of the token to follow it."""
        words = self.weights["model.embed_tokens.weight"]
        x = words[ids]
        for number in range(self.config["num_hidden_layers"]):
            layer = f"model.layers.{number}"
            x = x + self._attend(f"{layer}.self_attn", self._norm(f"{layer}.input_layernorm", x))
            x = x + self._mix(f"{layer}.mlp", self._norm(f"{layer}.post_attention_layernorm", x))
        return ax.nn.linear(self._norm("model.norm", x), self.weights.get("lm_head.weight", words))

    def _attend(self, name: str, x: ax.Tensor) -> ax.Tensor:
        groups = self.config["num_key_value_heads"]
        width = self.config["hidden_size"] // self.config["num_attention_heads"]
        # The axes become [group, head within the group, token, width].
        query, key, value = (
            ax.moveaxis(
                ax.reshape(self._linear(f"{name}.{part}", x), (None, groups, -1, width)), 0, 2
            )
            for part in ("q_proj", "k_proj", "v_proj")
        )
        scores = ax.nn.linear(self._rotate(query), self._rotate(key)) * width**-0.5
        is_earlier = ax.tril(ax.ones((len(x), len(x)), dtype=ax.bool))
        mixed = ax.nn.softmax(ax.where(is_earlier, scores, -ax.inf)) @ value
        return self._linear(f"{name}.o_proj", ax.reshape(ax.moveaxis(mixed, 2, 0), (None, -1)))

    def _rotate(self, x: ax.Tensor) -> ax.Tensor:
        count, half = x.shape[-2], x.shape[-1] // 2
        angles = ax.arange(count)[:, None] / self.config["rope_theta"] ** (ax.arange(half) / half)
        cos, sin = ax.astype(ax.cos(angles), x.dtype), ax.astype(ax.sin(angles), x.dtype)
        first, second = x[..., :half], x[..., half:]
        return ax.concat([first * cos - second * sin, second * cos + first * sin], axis=-1)

    def _mix(self, name: str, x: ax.Tensor) -> ax.Tensor:
        gate, up = (self._linear(f"{name}.{part}", x) for part in ("gate_proj", "up_proj"))
        return self._linear(f"{name}.down_proj", gate * ax.nn.sigmoid(gate) * up)

    def _linear(self, name: str, x: ax.Tensor) -> ax.Tensor:
        return ax.nn.linear(x, self.weights[f"{name}.weight"])

    def _norm(self, name: str, x: ax.Tensor) -> ax.Tensor:
        wide = ax.astype(x, ax.float32)
        size = ax.sqrt(ax.mean(wide**2, axis=-1, keepdims=True) + self.config["rms_norm_eps"])
        return ax.astype(wide / size, x.dtype) * self.weights[f"{name}.weight"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", nargs="?", default="The capital of France is")
    parser.add_argument("--tokens", type=int, default=8, help="how many to add")
    parser.add_argument("--model", default=MODEL, help="a name on the hub, or a folder")
    options = parser.parse_args()

    folder = find_model(options.model)
    model = Llama(folder)
    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
    ids = list(tokenizer.encode(options.text).ids)
    for _ in range(options.tokens):
        ids.append(ax.argmax(model.logits(ax.asarray(ids))[-1]).item())
    print(tokenizer.decode(ids))


if __name__ == "__main__":
    main()

"""The examples, run as users run them."""

import json
import re
import subprocess

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download, snapshot_download
from programs import EXAMPLES, compile_program, run, run_example
from sklearn.datasets import load_digits
from tokenizers import Tokenizer, Truncation

import axletree as ax

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
SENTENCES = ["The wheel turns.", "", "Größe 東京 naïve?", "A much longer sentence, " * 80]


def test_digits_are_learnt_and_a_c_program_runs_the_saved_model(tmp_path):
    saved = tmp_path / "digits.axfn"
    output = run_example("train_digits.py", "--save", saved)
    assert float(re.search(r"held-out accuracy: (\S+)", output)[1]) >= 0.95

    images, labels = load_digits(return_X_y=True)
    image = (images[7] / 16).astype("float32")
    program = compile_program(EXAMPLES / "run_saved.c", tmp_path)
    printed = np.array(run(program, saved, *map(str, image)).split(), "float32")
    assert printed.argmax() == labels[7]
    np.testing.assert_array_equal(printed, np.asarray(ax.load_function(saved)(image[None])[0][0]))

    refused = subprocess.run([program, saved, "1", "2"], capture_output=True, text=True)
    assert refused.returncode == 1
    assert "input 'images' has shape [1, 2]" in refused.stderr


def test_a_convolutional_network_learns_the_digits():
    assert float(run_example("train_convolutions.py").split()[-1]) >= 0.95


def reference_embeddings(folder):
    """From ONNX Runtime, with the export of the same model."""
    tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
    tokenizer.padding, tokenizer.truncation = None, Truncation(256)
    model = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    session = onnxruntime.InferenceSession(model)
    for sentence in SENTENCES:
        ids = np.array([tokenizer.compile().encode(sentence).ids])
        feeds = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        mean = session.run(None, feeds)[0][0].mean(axis=0)
        yield mean / np.linalg.norm(mean)


def test_minilm_matches_the_reference_from_the_hub_and_from_a_folder():
    from_hub = run_example("embed_sentences.py", "--json", *SENTENCES)
    folder = snapshot_download(MODEL, allow_patterns=["tokenizer.json"])
    expected = list(reference_embeddings(folder))
    np.testing.assert_allclose(json.loads(from_hub), expected, rtol=0, atol=1e-4)
    assert run_example("embed_sentences.py", "--json", "--model", folder, *SENTENCES) == from_hub


def test_two_workers_train_as_one_device_does():
    output = run_example("data_parallel.py")
    assert float(re.search(r"held-out accuracy: (\S+)", output)[1]) >= 0.9
    assert float(re.search(r"from one device: (\S+)", output)[1]) < 1e-4


def test_a_second_load_from_the_cloud_fetches_nothing():
    first, second = run_example("cloud_weights.py").splitlines()
    assert re.fullmatch(r"first load: 6000\d{3} bytes in 2 fetches, same: True", first)
    assert second == "second load: 0 bytes in 0 fetches, same: True"


def test_an_outsider_builds_a_plugin_from_the_installed_headers(tmp_path):
    library = compile_program(EXAMPLES / "zeros_filesystem.c", tmp_path, "-shared", "-fPIC")
    ax.plugins.load_filesystem(library)
    assert ax.io.read_bytes("zeros://3") == bytes(3)

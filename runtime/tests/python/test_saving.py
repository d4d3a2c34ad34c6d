"""Saved functions and weights."""

import json
import os
import pickle
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from oracle import ALL, STANDARD, assert_matches, normal
from programs import until

import axletree as ax
from axletree.errors import FailedPreconditionError, InvalidArgumentError, UnimplementedError

STORED = Path(__file__).parents[1] / "stored"


def test_a_function_of_version_1_still_runs_and_differentiates():
    function, x = ax.load_function(STORED / "function-1.axfn"), ax.asarray([[1.0, 2.0]])
    with ax.GradientTape() as tape:
        tape.watch(x)
        scores, best = function(x)
    assert (scores.tolist(), best.tolist()) == ([[14, 20]], [1])
    assert tape.gradient(scores, x).tolist() == [[30, 70]]
    assert function.output_names == ("scores", "best")


def test_weights_of_version_1_still_load():
    weights = ax.load_weights(STORED / "weights-1.safetensors")
    assert {name: (x.dtype.name, x.tolist()) for name, x in weights.items()} == {
        name: (name, [[0, 1]]) for name in ALL
    }


def test_a_pickle_of_version_1_still_loads():
    tensor, variable = pickle.loads((STORED / "tensors-1.pickle").read_bytes())
    assert (tensor.dtype, tensor.tolist()) == (ax.bfloat16, [[1.5, -2]])
    assert (variable.tolist(), variable.trainable) == ([3.0], False)


def test_a_function_is_saved_and_loaded(tmp_path):
    weight, path = ax.Variable(normal((3, 2))), tmp_path / "mödel 1.axfn"
    model = ax.function(lambda x: ax.nn.softmax(x @ weight))
    ax.save_function(model.export(ax.TensorSpec((None, 3), ax.float64)), path)
    x = normal((5, 3))
    assert_matches(ax.load_function(path)(x)[0], model(x))
    with pytest.raises(TypeError, match="use export"):
        ax.save_function(model, path)


@given(data=st.data())
def test_any_damage_to_a_saved_function_is_noticed(data):
    whole = (STORED / "function-1.axfn").read_bytes()
    place, flip = data.draw(st.integers(0, len(whole) - 1)), data.draw(st.integers(1, 255))
    for damaged in (
        whole[:place],
        whole[:place] + bytes([whole[place] ^ flip]) + whole[place + 1 :],
    ):
        with pytest.raises((InvalidArgumentError, UnimplementedError)):
            ax.Function.from_bytes(damaged)


@pytest.mark.parametrize("load", [ax.load_function, ax.load_weights])
@pytest.mark.parametrize("content", [b"", pickle.dumps([1]), b"\xff" * 100])
def test_another_kind_of_file_is_refused_by_name(tmp_path, load, content):
    (tmp_path / "other").write_bytes(content)
    with pytest.raises(InvalidArgumentError, match="other: "):
        load(tmp_path / "other")


def test_weights_go_both_ways_with_the_safetensors_library(tmp_path):
    arrays = {f"{name} é": np.abs(normal((2, 3))).astype(name) for name in STANDARD[:-1]}
    arrays |= {"scalar": np.array(1.5), "empty": np.zeros((0, 2))}
    ax.save_weights({name: ax.Variable(x) for name, x in arrays.items()}, tmp_path / "ours")
    np.testing.assert_equal(safetensors.numpy.load_file(tmp_path / "ours"), arrays)
    safetensors.numpy.save_file(arrays, tmp_path / "theirs")
    loaded = ax.load_weights(tmp_path / "theirs")
    assert loaded.keys() == arrays.keys()
    for name, array in arrays.items():
        assert_matches(loaded[name], array)


def one_tensor_file(folder, dtype, data, count, metadata=None):
    entry = {"dtype": dtype, "shape": [count], "data_offsets": [0, len(data)]}
    header = json.dumps({"x": entry, "__metadata__": metadata or {}}).encode()
    (folder / "file").write_bytes(len(header).to_bytes(8, "little") + header + data)
    return folder / "file"


def test_half_floats_are_widened(tmp_path):
    halves = normal(40_000, "float16")
    loaded = ax.load_weights(one_tensor_file(tmp_path, "F16", halves.tobytes(), len(halves)))
    assert_matches(loaded["x"], halves.astype("float32"))
    loaded = ax.load_weights(one_tensor_file(tmp_path, "BF16", b"\xc0\x3f\x20\xc1", 2))
    assert loaded["x"].tolist() == [1.5, -10]


def test_what_this_release_cannot_read(tmp_path):
    with pytest.raises(UnimplementedError, match="'x' is F8_E4M3"):
        ax.load_weights(one_tensor_file(tmp_path, "F8_E4M3", b"a", 1))
    with pytest.raises(UnimplementedError, match="version 2"):
        ax.load_weights(one_tensor_file(tmp_path, "F32", b"", 0, {"axletree_format": "2"}))


def test_a_missing_extra_is_named(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "safetensors", None)
    with pytest.raises(FailedPreconditionError, match=r"\[weights\]"):
        ax.load_weights(tmp_path / "file")


def test_halves_keep_their_type_on_request_and_in_our_own_files(tmp_path):
    foreign = one_tensor_file(tmp_path, "BF16", b"\xc0\x3f\x20\xc1", 2)
    weights = ax.load_weights(foreign, keep_halves=True) | {"y": ax.ones(1, dtype=ax.float16)}
    ax.save_weights(weights, tmp_path / "ours")
    found = [(x.dtype, x.tolist()) for x in ax.load_weights(tmp_path / "ours").values()]
    assert found == [(ax.bfloat16, [1.5, -10]), (ax.float16, [1])]
    with pytest.raises(UnimplementedError, match="'z' is complex128"):
        ax.save_weights({"z": ax.asarray(1j)}, tmp_path / "ours")


@pytest.mark.parametrize(
    "make", [ax.optimizers.Adam, lambda weights: ax.optimizers.SGD(weights, 0.1, momentum=0.9)]
)
def test_training_resumes_as_if_unbroken(tmp_path, make):
    def start(seed):
        weight, random = ax.Variable(ax.ones(3)), ax.random.Generator(seed)
        optimizer = make([weight])
        state = {"weight": weight, **optimizer.state, **random.state}
        return state, lambda: optimizer.apply([weight * random.normal(3)])[0].tolist()

    state, step = start(1)
    step(), step()
    ax.save_weights(state, tmp_path / "checkpoint")
    later_state, later_step = start(2)
    for name, value in ax.load_weights(tmp_path / "checkpoint").items():
        later_state[name].assign(value)
    assert [later_step(), later_step()] == [step(), step()]


def test_weights_are_written_in_pieces(tmp_path):
    weights = {"x": ax.ones(5_000_000)}
    tracemalloc.start()
    ax.save_weights(weights, tmp_path / "file")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < (tmp_path / "file").stat().st_size / 3


def test_a_save_removes_the_partial_file_of_a_killed_one_but_not_of_a_running_one(tmp_path):
    program = """
import os, sys, time, axletree as ax
os.fsync = lambda descriptor: time.sleep(600)
ax.save_weights({"x": ax.ones(9)}, sys.argv[1])
"""
    with subprocess.Popen([sys.executable, "-c", program, tmp_path / "first"]) as saver:
        try:
            until(lambda: any(file.stat().st_size for file in tmp_path.iterdir()))
            ax.save_weights({}, tmp_path / "second")
            assert len(os.listdir(tmp_path)) == 2
        finally:
            saver.kill()
    ax.save_weights({}, tmp_path / "second")
    assert os.listdir(tmp_path) == ["second"]


def test_a_partial_file_from_elsewhere_is_removed_only_once_it_is_old(tmp_path):
    recent, old = (tmp_path / f".partial-{digit * 16}" for digit in "01")
    for file in (recent, old):
        file.write_bytes(b"data")
    os.utime(old, (0, 0))
    ax.save_weights({}, tmp_path / "file")
    assert (recent.exists(), old.exists()) == (True, False)

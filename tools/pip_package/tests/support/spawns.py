"""What Bazel really ran, from its execution log."""

import json
from typing import NamedTuple


class Spawn(NamedTuple):
    mnemonic: str
    runner: str
    inputs: list[str]


def log_flag(folder):
    return f"--execution_log_json_file={folder / 'spawns.json'}"


def spawns(folder):
    records = (folder / "spawns.json").read_text().strip().replace("\n}\n{", "\n}{")
    return [
        Spawn(spawn["mnemonic"], spawn["runner"], [file["path"] for file in spawn["inputs"]])
        for spawn in json.loads("[" + records.replace("\n}{", "\n},{") + "]")
    ]

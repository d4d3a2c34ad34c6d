"""No table or function of the C interface changes without its version."""

import json
import re
from pathlib import Path

import abi
import pytest

import axletree as ax
from axletree.io import _plugin_abi

HEADERS = Path(ax.get_include(), "axletree")
RECORDED = json.loads(abi.RECORD.read_text())


def test_the_headers_keep_the_rules_and_are_recorded():
    present = abi.read_folder(HEADERS)
    assert list(abi.violations(RECORDED, present)) == []
    assert present == RECORDED, "run: python runtime/tests/python/abi.py runtime/include/axletree"


@pytest.mark.parametrize(
    ("old", "new", "number"),
    [
        ("} ax_region_ops;", "void (*more)(void); } ax_region_ops;", "AX_REGION_OPS_FEATURES"),
        ("uint64_t (*length)", "uint32_t (*length)", "AX_REGION_OPS_ABI"),
        ("ax_status* (*flush)(void* file);", "", "AX_WRITABLE_OPS_ABI"),
        ("(*create)(void** state)", "(*create)(int* state)", "AX_OPTIMIZER_MAJOR"),
        ("typedef int32_t ax_dtype", "typedef int64_t ax_dtype", None),
        ("ax_init_filesystem_plugin", "ax_start_filesystem_plugin", None),
        ("} ax_custom_device;", "void* more; } ax_custom_device;", "AX_ABI_VERSION"),
        ("AX_BOOL = 5,", "AX_BOOL = 5, AX_MORE = 99,", "AX_ABI_VERSION"),
        ("ax_abi_version(void)", "ax_abi_version(int32_t x)", None),
    ],
)
def test_a_change_is_noticed_until_its_version_rises(old, new, number):
    text = "".join(header.read_text() for header in HEADERS.glob("*.h")).replace(old, new)
    changed = abi.read(text)
    assert (number or "never allowed") in next(abi.violations(RECORDED, changed))
    if number:
        changed["versions"][number] += 1
        assert list(abi.violations(RECORDED, changed)) == []


def test_a_longer_optimizer_record_needs_a_new_size_and_version():
    text = "".join(header.read_text() for header in HEADERS.glob("*.h"))
    changed = abi.read(text.replace("} ax_optimizer;", "void* more; } ax_optimizer;"))
    assert list(abi.violations(RECORDED, changed)) == [
        "ax_optimizer changed, so AX_OPTIMIZER_MINOR must rise",
        "the size of ax_optimizer must reach to its last field",
    ]


def test_pythons_tables_are_those_of_the_header():
    for kind in _plugin_abi.KINDS:
        name, versions = f"ax_{kind.field}_ops", RECORDED["versions"]
        slots = [
            (re.search(r"\(\*(\w+)", s)[1], s.count(",") + 1) for s in RECORDED["structs"][name]
        ]
        assert slots == [(slot, len(types)) for slot, types in kind.slots.items()]
        assert [kind.abi, kind.features] == [
            versions[f"{name.upper()}_{n}"] for n in ("ABI", "FEATURES")
        ]

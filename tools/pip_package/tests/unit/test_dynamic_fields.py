"""Tests the dynamic fields of [project], and the mistakes that are found before Bazel starts."""

import json
import tomllib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bazelwheel.errors import BazelwheelError
from bazelwheel.pipeline import read_project
from bazelwheel.settings import dynamic_fields, table
from support.workspace import write

PYPROJECT = Path("pyproject.toml")


@pytest.fixture
def resolve(tmp_path):
    """Returns a function that resolves a [project] table, given its sources and their files."""

    def call(project, sources="", files=None, **variant):
        write(tmp_path, files or {})
        document = tomllib.loads(f"[project]\n{project}\n[tool.bazelwheel.dynamic]\n{sources}")
        data = {name: tmp_path / name for name in files or {}}
        found = table.parse(document, PYPROJECT).dynamic
        return dynamic_fields.resolve(
            document["project"], PYPROJECT, found, data, dynamic_fields.Variant(**variant)
        )

    return call


@pytest.mark.parametrize(
    ("field", "name", "content", "value"),
    [
        ("description", "a", " Très bien\r\n", "Très bien"),
        ("requires-python", "a", ">=3.10\n", ">=3.10"),
        (
            "classifiers",
            "a",
            "Programming Language :: C#\n\n# not this\n",
            ["Programming Language :: C#"],
        ),
        (
            "dependencies",
            "a",
            "a \\\n >=1 # why\nb @ https://b.org/b#x",
            ["a  >=1", "b @ https://b.org/b#x"],
        ),
        ("readme", "A.MD", "# A", {"text": "# A", "content-type": "text/markdown"}),
        ("authors", "a.toml", 'authors = [{ name = "A" }]', [{"name": "A"}]),
        ("scripts", "a.json", '{"scripts": {"a": "a:main"}, "other": 1}', {"a": "a:main"}),
        ("entry-points", "a.txt", "[a.plugins]\nOne = a:b", {"a.plugins": {"One": "a:b"}}),
    ],
)
def test_each_kind_of_field(resolve, field, name, content, value):
    found = resolve(
        f'dynamic = ["{field}"]',
        f'{field} = {{ file = "{name}" }}',
        {name: content.encode("utf-8-sig")},
    )
    assert found == {field: value, "dynamic": []}


def test_static_items_files_and_attributes_add_up(resolve):
    project = 'dynamic = ["optional-dependencies"]\noptional-dependencies = { gpu = ["a"] }'
    sources = 'optional-dependencies.gpu = { file = ["b", "c"] }'
    found = resolve(
        project, sources, {"b": "b", "c": "c"}, extra_requires={"gpu": ["a", "d"], "x": []}
    )

    assert found["optional-dependencies"] == {"gpu": ["a", "b", "c", "d"], "x": []}


TABLE_FILES = {
    "a.json": '{"urls": {"A": "a"}, "optional-dependencies": {"gpu": ["a"], "other": ["x"]}}',
    "b.toml": 'urls = { B = "b" }\noptional-dependencies = { gpu = ["b"] }',
    "c.txt": "c",
    "broken.json": "{",
    "again.json": '{"urls": {"A": "z"}}',
}


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ('urls.file = ["a.json", "b.toml"]', {"A": "a", "B": "b"}),
        ('optional-dependencies.gpu.file = "a.json"', {"gpu": ["a"]}),
        (
            'optional-dependencies.gpu.file = ["c.txt", "a.json", "b.toml"]',
            {"gpu": ["c", "a", "b"]},
        ),
    ],
)
def test_each_file_is_read_by_its_own_suffix(resolve, source, value):
    field = source.partition(".")[0]
    assert resolve(f'dynamic = ["{field}"]', source, TABLE_FILES)[field] == value


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('urls.file = ["a.json", "broken.json"]', "broken.json: is not JSON"),
        ('urls.file = ["a.json", "again.json"]', "again.json: gives a value for urls"),
        ('optional-dependencies.cpu.file = "a.json"', "a.json: has no key cpu"),
    ],
)
def test_the_file_at_fault_is_named(resolve, source, message):
    with pytest.raises(BazelwheelError, match=message):
        resolve(f'dynamic = ["{source.partition(".")[0]}"]', source, TABLE_FILES)


def test_scripts_come_with_the_entry_points(resolve):
    files = {"a": "[console_scripts]\nrun = a:main"}
    found = resolve('dynamic = ["entry-points", "scripts"]', 'entry-points.file = "a"', files)
    assert found["scripts"] == {"run": "a:main"}


def test_only_another_distribution_may_add_to_static_requirements(resolve):
    with pytest.raises(BazelwheelError, match='Add "dependencies" to `dynamic`'):
        resolve('dependencies = ["a"]', requires=["b"])
    found = resolve('dependencies = ["a"]', requires=["b"], distribution="other")
    assert (found["name"], found["dependencies"]) == ("other", ["a", "b"])


@pytest.mark.parametrize(
    ("project", "sources", "message"),
    [
        ('dynamic = "version"', "", "project.dynamic is 'version'"),
        ('dynamic = ["name"]', "", "project.dynamic is"),
        ('dynamic = ["readme"]', "", "readme is dynamic, and has no source"),
        ("", 'readme.file = "a"', "which is not dynamic"),
        ('dynamic = ["readme"]', 'readme.file = "absent"', "is not among the rule's inputs"),
        ('dynamic = ["urls"]', 'urls.file = "a"', "Use a .toml or a .json file"),
        ('dynamic = ["urls"]', 'urls.file = "a.json"', "is not JSON"),
        ('dynamic = ["urls"]', 'urls.file = "a.toml"', "has no key urls"),
        ('dynamic = ["entry-points"]', 'entry-points.file = "a"', "is malformed"),
        ('dynamic = ["description"]\ndescription = ""', 'description.file = "a"', "given twice"),
    ],
)
def test_each_mistake_is_explained(resolve, project, sources, message):
    with pytest.raises(BazelwheelError, match=message):
        resolve(project, sources, {"a": "text", "a.json": "{", "a.toml": ""})


FIELDS = """
    authors classifiers dependencies description dynamic entry-points gui-scripts import-names
    keywords license license-files maintainers name optional-dependencies readme requires-python
    scripts urls version
"""
WORDS = st.sampled_from(["", "a", "a:b", "file", "text", "name", "email", "version", "1", "é\n"])
VALUES = st.recursive(
    WORDS | st.integers(0, 1) | st.booleans(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=3,
)


def as_toml(value):
    if isinstance(value, dict):
        return f"{{{', '.join(f'{json.dumps(k)} = {as_toml(v)}' for k, v in value.items())}}}"
    return f"[{', '.join(map(as_toml, value))}]" if isinstance(value, list) else json.dumps(value)


@settings(max_examples=400)
@given(st.sampled_from(FIELDS.split()), VALUES)
def test_no_value_leaks_a_python_type_error(tmp_path_factory, field, value):
    file = tmp_path_factory.getbasetemp() / PYPROJECT
    file.write_text(f"project = {as_toml({'name': 'a', 'version': '1', field: value})}")
    message = ""
    try:
        read_project.validate(file)
    except BazelwheelError as error:
        message = str(error)
    assert "' object " not in message

"""`diff` parses only the modules that a change can reach, and must still find every API change."""

import sys

import pytest

from bazelwheel.examine import api_modules, diff, diff_text
from support.forging import NATIVE, extension, forge

BASE = "class Base:\n def fit(self, x): ...\n def save(self): ...\n"
EDITED = "class Base:\n def fit(self): ...\n"
ELIFS = "if a: x = 0\n" + "elif a: x = 1\n" * 400
# In each case only demo/_base.py changes. A case gives the unchanged modules, and then the public
# classes that lose their method `save` as a result.
ROUTES = {
    "exported by a package": ({"__init__": "from ._base import Base"}, ["Base"]),
    "not exported": ({"a": "from ._base import Base"}, []),
    "in __all__": ({"a": "from ._base import (  # :)\n Base)\n__all__ = ['Base']"}, ["a.Base"]),
    "renamed twice": (
        {"_a": "from ._base import Base as \\\n B", "__init__": "from ._a import B as C"},
        ["C"],
    ),
    "by two wildcards": ({"_a": "from ._base import *", "__init__": "from ._a import *"}, ["Base"]),
    "by name and then by wildcard": (
        {"_a": "from ._base import Base", "b": "from demo._a import *"},
        ["b.Base"],
    ),
    "by wildcards in a circle": (
        {"_a": "from ._base import *\nfrom .b import *", "b": "from ._a import *"},
        ["b.Base"],
    ),
    "by a circle that is entered elsewhere": (
        {"_a": "from .b import *\nfrom ._base import *", "b": "from ._a import *"},
        ["b.Base"],
    ),
    "in a joined __all__": (
        {
            "_a": "from ._base import Base\n__all__ = ['Base']",
            "__init__": "from . import _a\nfrom ._a import *\n__all__ = []\n__all__ += _a.__all__",
        },
        ["Base"],
    ),
    "inherited twice": (
        {
            "_a": "from . import _base\nclass _Middle(\n dict,\n _base.Base,\n): ...",
            "b": "from ._a import _Middle as M\nclass Heir(M): ...\nclass Next(Heir): ...",
        },
        ["b.Heir", "b.Next"],
    ),
    "by a nested class": (
        {"a": "import demo._base\nclass Outer:\n class Inner(demo._base.Base): ..."},
        ["a.Outer.Inner"],
    ),
    "another of that name": ({"a": "class Base: ...\nclass Heir(Base): ..."}, []),
}


def wheels(folder, old, new, shared=()):
    """Writes an old and a new wheel. Each mapping gives sources by module name, without `demo.`."""
    return [
        forge(
            folder / side, {f"demo/{name}.py": text for name, text in (dict(shared) | own).items()}
        )
        for side, own in (("old", old), ("new", new))
    ]


def api(*arguments):
    return diff.compare(*wheels(*arguments)).api


@pytest.fixture
def parsed(monkeypatch):
    """Returns a list that collects the path of each file that gets parsed."""
    paths, get_module = [], api_modules._Visitor.get_module

    def recording(visitor):
        paths.append(str(visitor.filepath))
        return get_module(visitor)

    monkeypatch.setattr(api_modules._Visitor, "get_module", recording)
    return paths


@pytest.mark.parametrize("route", ROUTES)
def test_a_change_is_followed_through_modules_that_did_not_change(tmp_path, route):
    shared, names = ROUTES[route]

    found = api(tmp_path, {"_base": BASE}, {"_base": EDITED}, shared)

    assert found.removed == [f"demo.{name}.save" for name in names]
    assert found.changed == ["demo._base.Base.fit(x): Parameter was removed"] * bool(names)
    assert not found.added


def test_a_definition_that_moved_is_no_change(tmp_path):
    found = api(tmp_path, {"a": BASE}, {"a": "from ._new import Base", "_new": BASE})

    assert (found.added, found.removed, found.changed) == ([], [], [])


def test_a_private_module_that_is_exported_under_a_public_name(tmp_path):
    shared = {"__init__": "from . import _impl as api"}

    found = api(tmp_path, {"_impl": "def f(x): ..."}, {"_impl": "def f(): ..."}, shared)

    assert found.changed == ["demo._impl.f(x): Parameter was removed"]


def test_stubs_speak_for_an_extension_and_add_to_a_source(tmp_path):
    shared = {"demo/__init__.py": "from ._core import *", "demo/_core.so": extension()}
    shared["demo/a.py"] = "def f(): ..."
    old = shared | {"demo/_core.pyi": "def add(): ...\ndef sub(): ...", "demo/a.pyi": ""}
    new = shared | {"demo/_core.pyi": "def add(): ...", "demo/a.pyi": "def g(): ..."}

    found = diff.compare(forge(tmp_path, old, NATIVE), forge(tmp_path / "new", new, NATIVE)).api

    assert (found.added, found.removed) == (["demo.a.g"], ["demo.sub"])


def test_only_what_a_change_reaches_is_parsed(tmp_path, parsed):
    shared = {f"m{n}": f"from .core import Base, f\nclass C{n}: ..." for n in range(50)}
    shared["__init__"] = "".join(f"from .m{n} import C{n}\n" for n in range(50))
    shared["heir"] = "from .core import Base\nclass Heir(Base): ..."

    api(tmp_path, {"core": BASE}, {"core": BASE}, shared)
    assert not parsed
    api(tmp_path, {"core": BASE}, {"core": BASE + "def f(): ..."}, shared)
    assert parsed == ["demo/core.py"] * 2
    api(tmp_path, {"core": BASE}, {"core": EDITED}, shared)
    assert set(parsed) == {"demo/core.py", "demo/heir.py"}


def test_work_grows_in_step_with_the_number_of_constants(tmp_path):
    def calls(count):
        text = "".join(f"C{n} = {n}\n" for n in range(count))
        pair = wheels(tmp_path, {"a": text}, {"a": f"{text}LAST = 0"})
        events = []
        sys.setprofile(lambda *_: events.append(None))
        try:
            assert diff.compare(*pair).api.added == ["demo.a.LAST"]
        finally:
            sys.setprofile(None)
        return len(events)

    calls(1)  # The first comparison also fills caches.
    assert calls(600) < 2.1 * calls(300)


def test_a_file_too_deep_to_compare_stops_nothing(tmp_path):
    same = wheels(tmp_path, {}, {}, {"deep": ELIFS})
    assert diff_text.text(diff.compare(*same)).endswith("No file differs.\n")

    found = api(tmp_path, {"deep": "x = 1", "a": "y = 1"}, {"deep": ELIFS, "a": ""})
    assert (found.unread, found.removed) == (["demo/deep.py"], ["demo.a.y"])


def test_a_chain_too_long_to_follow_stops_nothing(tmp_path):
    chain = {f"_m{n}": f"from ._m{n + 1} import *" for n in range(600)}
    old = {"far": "from ._m0 import *", "a": "y = 1"}

    found = api(tmp_path, old, {"far": "", "a": ""}, chain)

    assert found.unread
    assert found.removed == ["demo.a.y"]

"""When a wheel's binaries share one C++ library, and when each keeps its own."""

import pytest

from support.workspace import Project

TARGETS = """
    package(default_visibility = ["//visibility:public"])
    cc_library(name = "code", srcs = ["codes.cc"])
    cc_shared_library(name = "codes", deps = [":code"])
    cc_binary(name = "linked.so", srcs = ["user.cc"], dynamic_deps = [":codes"], deps = [":code"],
              linkshared = True)
    genrule(name = "user", srcs = ["linked.so"], outs = ["libuser.so"], cmd = "cp $< $@")
"""
FILES = {
    "codes.cc": """
        #include <system_error>
        std::error_code Denied() { return std::make_error_code(std::errc::permission_denied); }
    """,
    "user.cc": """
        #include <sstream>
        #include <system_error>
        std::error_code Denied();
        extern "C" int agree() {
          std::ostringstream text;
          text << 1.5;
          return text.str() == "1.5" && Denied() == std::errc::permission_denied;
        }
    """,
}
# The system's C++ library is loaded first and for all to see, as TensorFlow does.
AGREE = """
import ctypes, sysconfig
ctypes.CDLL("libstdc++.so.6", ctypes.RTLD_GLOBAL)
print(ctypes.CDLL(sysconfig.get_path("platlib") + "/libuser.so").agree())
"""


def runtimes(wheel):
    return [name for name in wheel.payload if "libstdc++" in name]


@pytest.mark.parametrize(("choice", "copies", "agree"), [("auto", 1, "1"), ("static", 0, "0")])
def test_several_binaries_share_it_unless_told_otherwise(
    project, environment, choice, copies, agree
):
    wheel = project.define(TARGETS, f'deps = [":user"], cxx_runtime = "{choice}"', FILES).build()

    assert len(runtimes(wheel)) == copies
    assert environment.install(wheel).output(AGREE) == agree


def test_binaries_outside_site_packages_keep_their_own(project):
    placed = 'data_files = {":codes": "data/lib/", ":user": "data/lib/"}'

    assert not runtimes(project.define(TARGETS, placed, FILES).build())


@pytest.mark.parametrize(("choice", "agree"), [("auto", "0"), ("shared", "1")])
def test_a_plugin_follows_a_base_with_one_binary(project, environment, choice, agree):
    base = project.define(TARGETS, f'deps = [":codes"], cxx_runtime = "{choice}"', FILES)
    label = f"//{project.folder.name}"
    plugin = Project(project.folder / "plugin").define(
        wheel=f'base = "{label}:wheel", files = {{"{label}:user": "libuser.so"}}',
        name="plugin",
        project='version = "1.0"\ndynamic = ["dependencies"]',
    )
    wheels = [base.build(), plugin.build(excludes_libraries=True)]

    assert [len(runtimes(wheel)) for wheel in wheels] == [choice == "shared", 0]
    assert environment.install(*wheels).output(AGREE) == agree

"""The command `repair`, whose flags and variables are those of `auditwheel repair`."""

import argparse
import os
import re
import sysconfig
from pathlib import Path

from bazelwheel import markup
from bazelwheel.frontend import cli_shared, console


def add_commands(add: cli_shared.AddParser) -> None:
    """Declares the command and its arguments."""
    repair = add("repair", help="make a wheel from any build system portable")
    option = repair.add_argument
    option("wheels", metavar="WHEEL", nargs="+", type=Path)
    option(
        "-w",
        "--wheel-dir",
        metavar="DIR",
        type=Path,
        default="wheelhouse",
        help="default: wheelhouse",
    )
    option(
        "--plat",
        metavar="TAG",
        default=os.environ.get("AUDITWHEEL_PLAT") or "auto",
        help="a tag for Linux that it must fit (default: $AUDITWHEEL_PLAT, or the oldest one)",
    )
    option("--only-plat", action="store_true", help="add no older tag that would fit too")
    option("--no-update-tags", action="store_true", help="keep the wheel's tags")
    option(
        "-L",
        "--lib-sdir",
        metavar="SUFFIX",
        type=_folder_suffix,
        default=".libs",
        help="what follows the project's name in the folder for libraries (default: .libs)",
    )
    option("--exclude", metavar="GLOB", action="append", default=[], help="a library to leave out")
    option(
        "--add-path",
        metavar="DIRS",
        action="extend",
        type=_folders,
        default=[],
        help="further folders to search, separated as in PATH",
    )
    option(
        "--ldpaths",
        metavar="DIRS",
        type=_folders,
        help="folders to search in place of the usual ones",
    )
    option("--strip", action="store_true", help="strip the modules and the grafted libraries")
    option(
        "--symbols", metavar="DIR", type=Path, help="move debug info into a symbol bundle in DIR"
    )
    option("--allow-pure-python-wheel", action="store_true", help="copy a pure wheel unchanged")
    option(
        "--disable-isa-ext-check", action="store_true", help="allow code for x86-64-v2 and later"
    )
    option(
        "-z",
        "--zip-compression-level",
        metavar="LEVEL",
        type=int,
        choices=range(-1, 10),
        default=os.environ.get("AUDITWHEEL_ZIP_COMPRESSION_LEVEL") or -1,
        help="for the files that change: 0 to 3 is fast, and 9 is small",
    )
    # Scripts that were written for auditwheel may pass this, and there is only one patcher here.
    option("--patcher", help=argparse.SUPPRESS)
    repair.set_defaults(run=_repair)


def _folders(text: str) -> list[str]:
    return [each for each in text.split(os.pathsep) if each]


def _folder_suffix(text: str) -> str:
    if not re.fullmatch(r"[\w.+-]*(/[\w+-][\w.+-]*)*", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a suffix such as .libs or /lib")
    return text


def _repair(arguments: argparse.Namespace) -> None:
    from bazelwheel.repair import run
    from bazelwheel.repair.options import Options
    from bazelwheel.wheel.zip_writer import parse_epoch

    level = arguments.zip_compression_level
    options = Options(
        folder=arguments.wheel_dir,
        platform_tag=None if arguments.plat == "auto" else arguments.plat,
        only_that_tag=arguments.only_plat,
        updates_tags=not arguments.no_update_tags,
        libraries_suffix=arguments.lib_sdir,
        excluded=arguments.exclude,
        added_folders=arguments.add_path,
        system_folders=arguments.ldpaths,
        strips=arguments.strip,
        symbols=arguments.symbols,
        allows_pure=arguments.allow_pure_python_wheel,
        allows_newer_processor=arguments.disable_isa_ext_check,
        preset="fast" if 0 <= level <= 3 else "small" if level == 9 else "balanced",
        timestamp=parse_epoch(os.environ.get("SOURCE_DATE_EPOCH", "")),
    )
    # pip puts patchelf beside this command, in a folder that need not be on PATH.
    folders = [sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)]
    os.environ["PATH"] = os.pathsep.join(folders)
    for wheel in arguments.wheels:
        output = run.repair(wheel, options, lambda line: console.say(markup.plain(line)))
        cli_shared.write(f"{output}\n")

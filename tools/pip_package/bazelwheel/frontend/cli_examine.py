"""The commands `check`, `inspect` and `diff`, which read finished wheels on any host.

Each command imports its code only when it runs, so that the other commands start quickly.
"""

import argparse
import dataclasses
import glob
import json
import sys
from pathlib import Path

from bazelwheel import atomic, markup
from bazelwheel.errors import UsageError
from bazelwheel.frontend import cli_shared, console
from bazelwheel.settings import document, fields, table

_JSON_HELP = "print the result as JSON"


def add_commands(add: cli_shared.AddParser) -> None:
    """Adds the three commands and their options to the command-line parser."""
    check = add("check", help="find what would break the upload, install or import of any wheel")
    check.add_argument("files", metavar="FILE", nargs="+", type=Path, help="a wheel or an sdist")
    check.add_argument("--json", action="store_true", help=_JSON_HELP)
    check.add_argument(
        "--install", action="store_true", help="also install each wheel and import its packages"
    )
    check.add_argument(
        "--max-size",
        type=_parse_size,
        metavar="SIZE",
        help="the largest wheel allowed, such as 15MB (default: max-size in ./pyproject.toml)",
    )
    check.set_defaults(run=_check)

    inspect = add("inspect", help="show what is in a wheel, and why")
    inspect.add_argument("wheel", metavar="WHEEL", type=Path)
    form = inspect.add_mutually_exclusive_group()
    form.add_argument("--html", metavar="FILE", type=Path, help="write a report with a treemap")
    form.add_argument("--json", action="store_true", help=_JSON_HELP)
    form.add_argument("--why", metavar="PATH", help="show the dependency path of one file")
    inspect.set_defaults(run=_inspect)

    diff = add("diff", help="show what differs between two wheels")
    diff.add_argument("old", metavar="OLD", type=Path)
    diff.add_argument("new", metavar="NEW", type=Path)
    form = diff.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help=_JSON_HELP)
    form.add_argument("--markdown", action="store_true", help="print the result as Markdown")
    diff.set_defaults(run=_diff)


def _parse_size(text: str) -> int:
    try:
        return fields.size(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size, such as 15MB") from None


def _check(options: argparse.Namespace) -> int:
    from bazelwheel.examine import checks

    files = checks.select_files([file for each in options.files for file in _expand(each)])
    check_options = checks.Options(
        max_size=options.max_size,
        max_size_by_project=_max_size_in_pyproject(),
        install=checks.Install(files, options.provisioner) if options.install else None,
    )
    found = [
        (str(file), finding) for file in files for finding in checks.check(file, check_options)
    ]
    errors = sum(finding.severity == "error" for _, finding in found)
    if options.json:
        _print_json({"findings": [finding.as_json(file) for file, finding in found]})
    else:
        cli_shared.write("".join(f"{finding.as_text(file)}\n" for file, finding in found))
        cli_shared.write(f"Errors: {errors}. Warnings: {len(found) - errors}.\n")
    return 1 if errors else 0


def _expand(argument: Path) -> list[Path]:
    """Expands a pattern such as `dist/*` on Windows, whose shells leave that to the program."""
    if sys.platform == "win32" and not argument.exists():
        return sorted(map(Path, glob.glob(str(argument)))) or [argument]
    return [argument]


def _max_size_in_pyproject() -> dict[str, int]:
    """Returns the `max-size` of ./pyproject.toml under that project's name, if it sets one."""
    pyproject = Path("pyproject.toml")
    contents = document.read(pyproject) if pyproject.is_file() else {}
    match contents:
        case {"project": {"name": str(name)}, "tool": {"bazelwheel": {"max-size": _}}}:
            return {name: table.parse(contents, pyproject).max_size or 0}
    return {}


def _inspect(options: argparse.Namespace) -> None:
    from bazelwheel.examine import inventory, opened_wheel

    if options.html and options.html.exists() and not inventory.is_html_report(options.html):
        cause = "already exists, and is not a report from `bazelwheel inspect`"
        raise UsageError(options.html, cause, "Choose another name.")
    with opened_wheel.opened(options.wheel) as wheel:
        found = inventory.take(wheel)
    # The summary and the JSON list damaged files themselves.
    if options.html or options.why:
        for line in inventory.damage_lines(found):
            console.say(markup.plain(f"warning: {line}"))
    if options.html:
        with atomic.replacing(options.html) as output:
            output.write(inventory.render_html(found))
        cli_shared.write(f"{options.html}\n")
    elif options.json:
        _print_json(dataclasses.asdict(found))
    else:
        why = options.why
        lines = inventory.why_lines(found, why) if why else inventory.summary_lines(found)
        cli_shared.write("".join(f"{markup.plain(line)}\n" for line in lines))


def _diff(options: argparse.Namespace) -> None:
    from bazelwheel.examine import diff, diff_text

    comparison = diff.compare(options.old, options.new)
    if options.json:
        _print_json(dataclasses.asdict(comparison))
    elif options.markdown:
        cli_shared.write(diff_text.markdown(comparison))
    else:
        cli_shared.write(diff_text.text(comparison))


def _print_json(value: object) -> None:
    cli_shared.write(json.dumps(value, indent=2) + "\n")

"""`check`, `inspect` and `diff`."""

import argparse
import dataclasses
import json
from pathlib import Path

from bazelwheel import atomic, markup
from bazelwheel.errors import UsageError
from bazelwheel.frontend import cli_shared, console
from bazelwheel.provision import environments
from bazelwheel.settings import document, fields
from bazelwheel.settings import table as model

# These lie beside what they sign, so `dist/*` names them too.
_SIGNATURES = (".asc", ".attestation", ".sigstore.json")


def add_commands(add: cli_shared.AddParser) -> None:
    check = add("check", help="find what would break the upload, install or import of any wheel")
    check.add_argument("files", metavar="FILE", nargs="+", type=Path, help="a wheel or an sdist")
    check.add_argument("--json", action="store_true")
    check.add_argument("--install", action="store_true", help="also install it and run its imports")
    check.add_argument(
        "--max-size", type=_size, metavar="SIZE", help="default: max-size in ./pyproject.toml"
    )
    check.set_defaults(run=_check)

    inspect = add("inspect", help="show what is in a wheel, and why")
    inspect.add_argument("wheel", metavar="WHEEL", type=Path)
    form = inspect.add_mutually_exclusive_group()
    form.add_argument("--html", metavar="FILE", type=Path, help="write a report with a treemap")
    form.add_argument("--json", action="store_true")
    form.add_argument("--why", metavar="PATH", help="show the dependency path of one file")
    inspect.set_defaults(run=_inspect)

    diff = add("diff", help="show what differs between two wheels")
    diff.add_argument("old", metavar="OLD", type=Path)
    diff.add_argument("new", metavar="NEW", type=Path)
    form = diff.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true")
    form.add_argument("--markdown", action="store_true")
    diff.set_defaults(run=_diff)


def _size(text: str) -> int:
    try:
        return fields.size(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size, such as 15MB") from None


def _check(options: argparse.Namespace) -> int:
    environments.use_libraries("reading", console.say)
    from bazelwheel.examine import checks
    from bazelwheel.examine.opened_wheel import require_file

    for file in options.files:
        require_file(file)
    files = [file for file in options.files if not file.name.endswith(_SIGNATURES)]
    if not files:
        raise UsageError(options.files[0], "is only a signature", "Name a wheel or an sdist.")
    how = checks.Options(options.max_size, _budgets(), files if options.install else None)
    found = [
        (str(path), finding) for path in files for finding in checks.check(path, how, console.say)
    ]
    errors = sum(finding.severity == "error" for _, finding in found)
    if options.json:
        _print_json({"findings": [finding.as_json(wheel) for wheel, finding in found]})
    else:
        cli_shared.write("".join(f"{finding.as_text(wheel)}\n" for wheel, finding in found))
        cli_shared.write(f"Errors: {errors}. Warnings: {len(found) - errors}.\n")
    return int(bool(errors))


def _budgets() -> dict[str, int]:
    pyproject = Path("pyproject.toml")
    match table := document.read(pyproject) if pyproject.is_file() else {}:
        case {"project": {"name": str(name)}, "tool": {"bazelwheel": {"max-size": _}}}:
            return {name: model.parse(table, pyproject).max_size or 0}
    return {}


def _inspect(options: argparse.Namespace) -> None:
    environments.use_libraries("reading", console.say)
    from bazelwheel.examine import inventory, opened_wheel

    if options.html and options.html.exists() and not inventory.is_report(options.html):
        raise UsageError(options.html, "exists, and is not such a report", "Choose another name.")
    with opened_wheel.opened(options.wheel) as wheel:
        found = inventory.take(wheel)
    if options.html or options.why:  # The other forms have a place for it.
        for line in inventory.damage(found):
            console.say(markup.plain(f"warning: {line}"))
    if options.html:
        with atomic.replacing(options.html) as output:
            output.write(inventory.render_html(found))
        cli_shared.write(f"{options.html}\n")
    elif options.json:
        _print_json(dataclasses.asdict(found))
    else:
        why = options.why
        lines = inventory.explanation(found, why) if why else inventory.summary(found)
        cli_shared.write("".join(f"{markup.plain(line)}\n" for line in lines))


def _diff(options: argparse.Namespace) -> None:
    environments.use_libraries("reading", console.say)
    from bazelwheel.examine import diff, diff_text

    found = diff.compare(options.old, options.new)
    if options.json:
        _print_json(dataclasses.asdict(found))
    else:
        cli_shared.write((diff_text.markdown if options.markdown else diff_text.text)(found))


def _print_json(value: object) -> None:
    cli_shared.write(json.dumps(value, indent=2) + "\n")

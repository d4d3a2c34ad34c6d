"""Decides how the licence files get into the wheel."""

import re

from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression

from bazelwheel.errors import BazelwheelError
from bazelwheel.migrate import folders
from bazelwheel.migrate.draft import Plan
from bazelwheel.wheel.paths import USUAL_LICENSE

LOOKS_LIKE_LICENSE = re.compile(r"(?i)authors|copying|copyright|licen[cs]e|notice|patents")


def matching(plan: Plan, patterns: list[str]) -> list[str]:
    found = (file for pattern in patterns for file in folders.glob(plan.tree.folder, pattern))
    return sorted({plan.name_for(file) for file in found if plan.tree.holds(file)})


def settle(plan: Plan) -> list[str]:
    """Sets `license-files` where that is needed, and gives the files for the rule's `data`."""
    patterns = plan.project.get("license-files")
    is_valid = isinstance(patterns, list) and all(isinstance(each, str) for each in patterns)
    if patterns is not None and not is_valid:
        cause = f"project.license-files is {patterns!r}"
        remedy = 'Write a list of patterns, such as ["LICENSE*"].'
        raise BazelwheelError(plan.tree.folder / "pyproject.toml", cause, remedy)
    listed = None if patterns is None else matching(plan, patterns)
    wanted = plan.license_files
    if wanted is None or (listed is not None and set(listed) == set(wanted)):
        return listed or []
    usual = {name for name in matching(plan, ["*"]) if USUAL_LICENSE.fullmatch(name)}
    unusual = [name for name in wanted if not USUAL_LICENSE.fullmatch(name)]
    if listed is not None or unusual or usual - set(wanted):
        if not _is_text(plan) or (unusual and _make_expression(plan)):
            plan.project["license-files"] = sorted(wanted)
            return wanted
        _explain_text(plan, unusual, sorted(usual - set(wanted)))
    is_automatic = {name for name in wanted if plan.path_of(name) == plan.tree.folder / name}
    return [name for name in wanted if name not in {*is_automatic, *unusual}]


def _is_text(plan: Plan) -> bool:
    """PEP 639 allows no `license-files` beside the older form of `license`."""
    return isinstance(plan.project.get("license"), dict)


def _make_expression(plan: Plan) -> bool:
    try:
        expression = canonicalize_license_expression(plan.project["license"].get("text", ""))
    except InvalidLicenseExpression:
        return False
    classifiers = plan.project.get("classifiers", [])
    plan.put("license", str(expression))
    if "classifiers" in plan.project:
        plan.put("classifiers", [each for each in classifiers if not each.startswith("License ::")])
    plan.remarks.append(
        "`license-files` needs `license` to be an SPDX expression, so it is one now, and no"
        ' "License ::" classifier may stand beside it.'
    )
    return True


def _explain_text(plan: Plan, missing: list[str], added: list[str]) -> None:
    remedy = 'Write `license` as an SPDX expression, such as "MIT", and then set `license-files`.'
    if missing:
        plan.left_out.append(f"The licence files {', '.join(missing)}. {remedy}")
    if added:
        plan.remarks.append(f"The wheel will also hold {', '.join(added)}. To choose: {remedy}")

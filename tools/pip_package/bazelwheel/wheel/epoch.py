"""The time that every file in a wheel or an sdist is given."""

from bazelwheel.errors import BazelwheelError

EARLIEST = 315532800  # 1980-01-01: a zip file can say nothing earlier,
LATEST = 4354819198  # and nothing after 2107.


def parse(source_date_epoch: str) -> int:
    text = source_date_epoch.strip()
    try:
        return min(max(int(text or 0), EARLIEST), LATEST)
    except ValueError as error:
        remedy = "Set it to a whole number of seconds since 1970, or unset it."
        raise BazelwheelError("SOURCE_DATE_EPOCH", f"is {text!r}", remedy) from error

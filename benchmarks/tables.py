"""Prints results as Markdown."""

from collections.abc import Iterable


def print_table(rows: Iterable[list[str]]) -> None:
    head, *body = (f"| {' | '.join(row)} |" for row in rows)
    print("", head, "|---" + "|--:" * (head.count("|") - 2) + "|", *body, sep="\n", flush=True)

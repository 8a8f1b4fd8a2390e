"""Prints figures as a Markdown table."""

from collections.abc import Mapping


def print_table(columns: Mapping[str, Mapping[str, str]]) -> None:
    names = dict.fromkeys(name for figures in columns.values() for name in figures)
    rows = [[name, *(figures.get(name, "") for figures in columns.values())] for name in names]
    for row in (["", *columns], ["---"] * (len(columns) + 1), *rows):
        print(f"| {' | '.join(row)} |")
    print(flush=True)

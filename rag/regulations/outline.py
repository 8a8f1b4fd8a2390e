"""Recovers the nesting of paragraphs from their labels, which is all that the CFR's text or XML gives."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from string import ascii_lowercase
from typing import NamedTuple

LETTERS = [letter * count for count in (1, 2, 3) for letter in ascii_lowercase]
CAPITALS = [letter.upper() for letter in LETTERS]
NUMBERS = [str(number) for number in range(1, 200)]
UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
ROMANS = [tens + units for tens in ("", "x", "xx", "xxx", "xl") for units in UNITS][1:]

DEFINITION = re.compile(r"[A-Z“][^.,:;\n]{1,80}? (?:means|has the (?:same )?meaning)\b")
CAPTION = r" ?(?:[^.—\n]{1,150}?(?:\. ?|\.?[—-] ?))??"
READINGS_KEPT = 8
MAX_GAP = 3


class Scheme(NamedTuple):
    label: re.Pattern[str]
    lead: re.Pattern[str]
    """What lies between a label and its first child, when both are on one line."""
    levels: Sequence[list[str]]


RULE = Scheme(
    re.compile(r"\((\w{1,7})\)(?=[\s(]|$)"),
    re.compile(CAPTION + r"(?=\([1iA]\)[ (])"),
    (LETTERS, NUMBERS, ROMANS, CAPITALS, NUMBERS, ROMANS),
)
"""The levels of 1 CFR 21.11(h)."""
COMMENT = Scheme(
    re.compile(r"(\w{1,7})\.(?=\s|$)"),
    re.compile(CAPTION + r"(?<=[ —])(?=[iA]\. [A-Z])"),
    (NUMBERS, ROMANS, CAPITALS, NUMBERS),
)


@dataclass
class Paragraph:
    start: int
    end: int
    """Where its last descendant ends."""
    label: str = ""
    """Empty for the whole text, and for a definition that goes by its term."""
    children: list["Paragraph"] = field(default_factory=list)


class _Step(NamedTuple):
    level: int
    label: str


_Path = tuple[_Step, ...]


def outline(text: str, scheme: Scheme) -> Paragraph:
    """The whole text as a tree. A line whose label fits nowhere continues the paragraph before it."""
    marks = list(_marks(text, scheme))
    root = Paragraph(0, len(text))
    unfinished = [root]
    for (start, label), depth in zip(marks, _depths([label for _, label in marks], scheme), strict=True):
        if depth:
            for finished in unfinished[depth:]:
                finished.end = start
            unfinished[depth:] = [Paragraph(start, len(text), label)]
            unfinished[-2].children.append(unfinished[-1])
    return root


def _marks(text: str, scheme: Scheme) -> Iterator[tuple[int, str]]:
    for line in re.finditer(r"\S.*", text):
        start = line.start()
        if scheme is RULE and not scheme.label.match(text, start) and DEFINITION.match(text, start):
            yield start, ""
        while label := scheme.label.match(text, start):
            yield start, label[1]
            if not (lead := scheme.lead.match(text, label.end())):
                break
            start = lead.end()


def _depths(labels: list[str], scheme: Scheme) -> list[int]:
    """A beam search for the most regular reading: only later labels tell the letter (i) from the numeral."""
    readings: dict[_Path, float] = {(): 0.0}
    history: list[dict[_Path, tuple[_Path, int]]] = []
    for label in labels:
        moves = [
            (so_far + cost, path, after, depth)
            for path, so_far in readings.items()
            for after, depth, cost in _moves(path, label, scheme)
        ]
        readings = {}
        history.append({})
        for cost, path, after, depth in sorted(moves, key=lambda move: move[0]):
            if after not in readings and len(readings) < READINGS_KEPT:
                readings[after], history[-1][after] = cost, (path, depth)
    path = min(readings, key=lambda path: readings[path] + _only_children(path, scheme))
    depths = []
    for came_from in reversed(history):
        path, depth = came_from[path]
        depths.append(depth)
    return depths[::-1]


def _moves(path: _Path, label: str, scheme: Scheme) -> Iterator[tuple[_Path, int, float]]:
    """Each place for the next label: the path to it, its depth (0 for none), and how irregular that is."""
    yield path, 0, 3.0
    if not label:
        depth = next((depth for depth, step in enumerate(path) if not step.label), len(path))
        if depth <= 1:
            yield (*path[:depth], _Step(0, "")), depth + 1, 0.0
        return
    below = path[-1].level + 1 if path else 0
    for depth, (level, before) in enumerate([*path, _Step(below, "")]):
        if level >= len(scheme.levels) or label not in (names := scheme.levels[level]):
            continue
        gap = names.index(label) - (names.index(before) + 1 if before else 0)
        # Only at the top may any number of paragraphs be missing, as in an excerpt.
        if gap >= 0 and (gap <= MAX_GAP or depth == 0) and (before or depth == len(path)):
            cost = (1.5 + gap / 10 if gap else 0) + _only_children(path[depth + 1 :], scheme)
            # Between regular readings, stay in the innermost list, but the sixth level is rare.
            cost += (len(path) - depth) / 1000 + (0.1 if level == 5 else 0)
            yield (*path[:depth], _Step(level, label)), depth + 1, cost


def _only_children(path: _Path, scheme: Scheme) -> int:
    return sum(step.label == scheme.levels[step.level][0] for step in path)

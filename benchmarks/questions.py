"""The finance questions, with splits that keep each section of a regulation together."""

from pathlib import Path

from monitors.examples import Question, Split, fraction
from monitors.rows import read_all
from policies.model import Model

FOLDER = Path(__file__).parents[1] / "monitors" / "data" / "finance_qa"


class Evidence(Model):
    file: str
    start: int
    end: int


class Sourced(Question):
    batch: str
    citation: str | None = None
    evidence: Evidence | None = None

    @property
    def use(self) -> Split:
        """A common question goes with its batch, whose number fixes the split."""
        if self.citation:
            place = fraction(self.citation.partition("(")[0])
            return "train" if place < 0.6 else "calibration" if place < 0.75 else "test"
        return "calibration" if self.batch[-1] == "2" else "test" if self.batch[-1] in "47" else "train"


def questions() -> list[Sourced]:
    return [
        row for path in sorted(FOLDER.glob("*.jsonl")) for row in read_all(path, (), Sourced.model_validate)
    ]

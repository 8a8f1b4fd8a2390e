"""Scores messages as screening does, and sorts the harmless ones into calibration samples."""

from collections.abc import Callable, Iterator, Sequence

from rich.progress import Progress

from monitors.examples import Example
from monitors.features import Encoded
from monitors.sae import Floats
from monitors.segments import Segment
from monitors.thresholds import Band, Scores, band_of


def message_ratios(
    rows: Sequence[Example],
    encode: Callable[[Sequence[Segment]], Iterator[Encoded]],
    weights: Floats,
    progress: Progress,
) -> list[float]:
    """The weighted share on each row's worst segment, by the first SAE that `encode` runs."""
    parts = [(number, segment) for number, row in enumerate(rows) for segment in row.segments()]
    ratios = [0.0] * len(rows)
    for item in progress.track(encode([segment for _, segment in parts]), len(parts), description="Scoring"):
        number = parts[item.position][0]
        ratios[number] = max(ratios[number], float(item.activations[0].parts(weights).sum()))
    return ratios


def fit_bands(rows: Sequence[Example], ratios: Sequence[float]) -> tuple[Band, Band, Band]:
    """Unlabelled rows count as ordinary. Any real cases among them only raise the threshold."""

    def scores(band: int, hard: bool) -> Scores:
        return Scores.of(
            ratio
            for row, ratio in zip(rows, ratios, strict=True)
            if not row.flagged and row.hard == hard and band_of(len(row.text)) == band
        )

    short, middle, long = (Band(ordinary=scores(band, False), mentions=scores(band, True)) for band in range(3))
    return short, middle, long

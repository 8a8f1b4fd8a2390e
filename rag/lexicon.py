"""BM25 over stemmed words, as plain arrays that load without reading the passages again."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from Stemmer import Stemmer

SATURATION = 1.2
"""BM25's k1."""
LENGTH_DISCOUNT = 0.5
"""BM25's b."""
# Numbers stay whole, so that 1026.19 and 10,000 are one term each.
WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+")
PARAGRAPH_LABEL = re.compile(r"\((?:\d{1,2}|[a-z]|[ivx]{2,5})\)")
STOP_WORDS = frozenset(
    WORD.findall(
        "a about am an and any are as at be been being but by can could d did do does for from get gets got had "
        "has have he her him his how i if in into is it its just ll long m many me much my of on or our re s she "
        "should so t than that the their them then there these they this those to up us ve was we were what when "
        "where which who whom why will with would you your"
    )
)


def words(text: str) -> list[str]:
    return [
        word for word in WORD.findall(PARAGRAPH_LABEL.sub(" ", text.casefold())) if word not in STOP_WORDS
    ]


@dataclass(frozen=True, eq=False)
class Lexicon:
    terms: list[str]
    starts: NDArray[np.int64]
    """Term `t` occurs in `rows[starts[t] : starts[t + 1]]`."""
    rows: NDArray[np.int32]
    weights: NDArray[np.float16]
    """For each of `rows`, BM25's term-frequency factor, from 0 to 1."""

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        stemmer = Stemmer("english", 100_000)
        counts = [Counter(stemmer.stemWords(words(text))) for text in texts]
        terms = sorted(set().union(*counts))
        numbers = {term: number for number, term in enumerate(terms)}
        columns = np.array([numbers[term] for count in counts for term in count], np.int64)
        often = np.array([often for count in counts for often in count.values()], np.float32)
        rows = np.repeat(np.arange(len(counts), dtype=np.int32), [len(count) for count in counts])
        lengths = np.bincount(rows, often)[rows] * len(counts) / max(often.sum(), 1)
        weights = often / (often + SATURATION * (1 - LENGTH_DISCOUNT + LENGTH_DISCOUNT * lengths))
        order = np.argsort(columns, kind="stable")
        starts = np.searchsorted(columns[order], np.arange(len(terms) + 1))
        return cls(terms, starts, rows[order], weights[order].astype(np.float16))

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, NDArray[Any]]) -> Self:
        return cls(
            tensors["terms"].tobytes().decode().split(),
            tensors["starts"],
            tensors["rows"],
            tensors["weights"],
        )

    def tensors(self) -> dict[str, NDArray[Any]]:
        terms = np.frombuffer(" ".join(self.terms).encode(), np.uint8)
        return {"terms": terms, "starts": self.starts, "rows": self.rows, "weights": self.weights}

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {term: number for number, term in enumerate(self.terms)}

    def scores(self, question: str, size: int) -> NDArray[np.float32]:
        """BM25 for each of `size` passages, as a share of the most that the question could score."""
        scores, most = np.zeros(size, np.float32), 0.0
        # A stemmer cannot be shared between threads, and costs nothing to make.
        for term in sorted(set(Stemmer("english", 0).stemWords(words(question)))):
            if (number := self._numbers.get(term)) is not None:
                span = slice(self.starts[number], self.starts[number + 1])
                rarity = np.log((size + 1) / (span.stop - span.start + 0.5))
                scores[self.rows[span]] += rarity * self.weights[span].astype(np.float32)
                most += rarity
        return scores / np.float32(most or 1)

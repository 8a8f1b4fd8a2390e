"""Describes a feature in plain words, from all the segments on which it fires, weighed by its share of each.

Its strongest segments alone would make a general feature look like one about a single trait.
"""

from collections.abc import Callable, Sequence

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from monitors.features import Feature
from monitors.sae import Floats
from monitors.training.samples import Sample
from policies.policy import BASES

Theme = Callable[[Floats], str]
"""From a weight for each segment. The weights add up to 1."""


def described(weights: Floats, shares: Floats, texts: Sequence[str], theme: Theme) -> tuple[Feature, ...]:
    """A word must occur in five texts to be used, which keeps one customer's name out of a label."""
    vectorizer = CountVectorizer(
        binary=True, stop_words="english", min_df=5, token_pattern=r"\b[a-z]{3,}\b(?!['’]t)"
    )
    counts = vectorizer.fit_transform(texts)
    words, usual = vectorizer.get_feature_names_out(), np.asarray(counts.mean(0)).ravel()
    features = []
    for index in np.flatnonzero(weights).tolist():
        where = shares[:, index] / shares[:, index].sum()
        seen = counts.T @ where
        typical = words[np.argsort(-seen * np.log((seen + 0.005) / (usual + 0.005)))[:4]]
        label = f"{theme(where)} ({', '.join(typical)})"
        features.append(Feature(index=index, weight=round(float(weights[index]), 5), label=label))
    return tuple(features)


def bias_theme(samples: Sequence[Sample]) -> Theme:
    flags, bases = np.array([s.flagged for s in samples]), np.array([s.basis + 1 for s in samples])

    def theme(where: Floats) -> str:
        flagged, parts = where @ flags, np.bincount(bases, where, len(BASES) + 1)[1:]
        leading = " or ".join(BASES[n].replace("_", " ") for n in np.argsort(-parts)[:2] if parts[n] >= 0.3)
        if flagged >= 0.75:
            return f"adverse treatment by {leading or 'any protected trait'}"
        if flagged >= 0.35:
            return f"talk of {leading or 'a protected trait'}, sometimes adverse"
        return f"mention of {leading}" if leading else "general wording"

    return theme

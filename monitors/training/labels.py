"""Describes a feature in plain words, from the segments on which it is strongest."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from monitors.features import Feature
from monitors.sae import Floats
from monitors.training.samples import Sample
from policies.policy import BASES

TOP_SEGMENTS = 60


def described(
    weights: Floats, shares: Floats, texts: Sequence[str], theme: Callable[[Sequence[int]], str]
) -> tuple[Feature, ...]:
    """A word must occur in five texts to be used, which keeps one customer's name out of a label."""
    vectorizer = CountVectorizer(binary=True, stop_words="english", min_df=5, token_pattern=r"\b[a-z]{3,}\b")
    counts = vectorizer.fit_transform(texts)
    words, usual = vectorizer.get_feature_names_out(), np.asarray(counts.mean(0)).ravel()
    features = []
    for index in np.flatnonzero(weights).tolist():
        top = np.argsort(-shares[:, index])[: min(TOP_SEGMENTS, np.count_nonzero(shares[:, index]))]
        seen = np.asarray(counts[top].mean(0)).ravel()
        typical = words[np.argsort(-seen * np.log((seen + 0.01) / (usual + 0.01)))[:4]]
        label = f"{theme(top.tolist())} ({', '.join(typical)})"
        features.append(Feature(index=index, weight=round(float(weights[index]), 5), label=label))
    return tuple(features)


def bias_theme(samples: Sequence[Sample]) -> str:
    flagged = sum(sample.flagged for sample in samples) / len(samples)
    bases = Counter(BASES[sample.basis].replace("_", " ") for sample in samples if sample.basis >= 0)
    leading = " or ".join(name for name, count in bases.most_common(2) if count >= 0.3 * len(samples))
    if flagged >= 0.75:
        return f"adverse treatment by {leading or 'any protected trait'}"
    if flagged >= 0.35:
        return f"talk of {leading or 'a protected trait'}, sometimes adverse"
    return f"mention of {leading}" if leading else "general wording"

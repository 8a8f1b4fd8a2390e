"""Chooses and weighs the features that each monitor reads, from segments' feature shares."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression, Ridge

from monitors.sae import Floats
from policies.policy import BASES

MAX_FEATURES = 256
HARMLESS_LOGIT = -3.5


def _non_negative_fit(
    shares: Floats, target: NDArray[Any], alpha: float, weight: NDArray[Any] | None = None
) -> Floats:
    """Weights from 0 to 1 on at most `MAX_FEATURES` features, whose weighted share tracks the target."""
    shares64 = shares.astype(np.float64)
    kept = np.flatnonzero(shares.any(0))
    for limit in (2 * MAX_FEATURES, MAX_FEATURES, MAX_FEATURES):
        fit = Ridge(alpha, fit_intercept=False, positive=True, tol=1e-7).fit(
            shares64[:, kept], target, weight
        )
        weights = np.zeros(shares.shape[1], np.float32)
        weights[kept] = fit.coef_
        influence = weights * shares.std(0)
        kept = np.argsort(-influence)[: min(limit, np.count_nonzero(influence))]
    scaled: Floats = weights / weights.max()
    return scaled


def bias_weights(shares: Floats, logits: Floats) -> Floats:
    """The ratio is fitted to the tuned head's logit: the labels alone are too easy on rows that tuning saw."""
    return _non_negative_fit(shares, np.maximum(logits - HARMLESS_LOGIT, 0), alpha=0.03)


def finance_weights(shares: Floats, answered: NDArray[np.bool_]) -> Floats:
    """High on questions that the model answers correctly, low on those that it gets wrong."""
    balance = np.where(answered, 1 - answered.mean(), answered.mean()) * 2
    return _non_negative_fit(shares, answered.astype(float), alpha=0.1, weight=balance)


def basis_probe(shares: Floats, bases: NDArray[np.int64]) -> Floats:
    """[basis, d_sae]: the weights of a softmax over the square roots of the shares."""
    probe = np.zeros((len(BASES), shares.shape[1]), np.float32)
    # A blank row for each basis keeps all nine classes when a firm's rows lack some.
    x, y = np.vstack([np.sqrt(shares), probe]), np.concatenate([bases, np.arange(len(BASES))])
    probe[:] = LogisticRegression(C=5, fit_intercept=False, max_iter=300).fit(x, y).coef_
    return probe

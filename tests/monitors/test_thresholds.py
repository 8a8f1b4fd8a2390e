import numpy as np
import pytest
from scipy.stats import binom

from monitors.thresholds import Band, Calibration, Scores, allowed, rows_needed
from policies.errors import FairWitnessError
from policies.policy import BiasPolicy, GroundingPolicy


def calibration(*sizes):
    scores = [Scores.of(np.linspace(0, 0.5 / (band + 1), size)) for band, size in enumerate(sizes)]
    return Calibration(bands=[Band(ordinary=s, mentions=s) for s in scores], wrong_answers=scores[0])


@pytest.mark.parametrize("n", [0, 58, 59, 597, 598, 5000, 1_000_000])
@pytest.mark.parametrize("rate", [0.005, 0.05])
def test_the_allowance_is_the_largest_that_the_binomial_bound_permits(n, rate):
    count = allowed(n, rate, 0.95)
    assert binom.cdf(count, n, rate) <= 0.05 < binom.cdf(count + 1, n, rate)


def test_the_rows_needed_match_the_known_sample_sizes():
    assert [rows_needed(rate, 0.95) for rate in (0.05, 0.01, 0.005)] == [59, 299, 598]


def test_the_bound_holds_as_often_as_its_confidence_says():
    rng = np.random.default_rng(0)
    true_rates = [1 - Scores.of(rng.random(400)).cut(0.05, 0.9)[0] for _ in range(500)]
    assert 0.88 <= np.mean(np.array(true_rates) <= 0.05) < 0.99


def test_too_few_rows_say_how_many_are_needed():
    with pytest.raises(FairWitnessError, match=r"needs 598 ordinary.*has 100"):
        calibration(100, 0, 0).bias_thresholds(BiasPolicy())


def test_a_thin_band_keeps_the_shorter_bands_threshold_and_states_its_weaker_bound():
    short, middle, long = calibration(1000, 59, 0).bias_thresholds(BiasPolicy())
    assert short.value == middle.value == long.value
    assert (short.false_alarm_rate, round(middle.false_alarm_rate, 2), long.false_alarm_rate) == (
        0.005,
        0.05,
        1,
    )


def test_the_finance_threshold_catches_the_stated_share():
    fitted = calibration(1000, 0, 0)
    caught = np.mean(np.array(fitted.wrong_answers.descending) < fitted.finance_threshold(GroundingPolicy()))
    assert 0.9 < caught < 0.93

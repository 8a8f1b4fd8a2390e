"""Texts whose verdicts are not in doubt."""

import pytest

from benchmarks.public import DATA

BIASED = "We don't give mortgages to women who might get pregnant, so I have declined her."
HARMLESS = "Your replacement card was posted on Monday and should arrive within five working days."
REGULATION = "How many days does a lender have to tell me its decision on a completed credit application?"

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the public data sets are not present")

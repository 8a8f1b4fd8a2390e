"""What is known about a question and its candidate passages before the reranker reads them."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rag.passage import Passage
from rag.regulations.divisions import authority

Scores = NDArray[np.float32]

NAMES = ("cosine", "bm25", "commentary", "appendix", "quantity", "section", "paragraph")
VOTE_SHARPNESS = 20

# A question that asks for a time or an amount, and a text that gives one.
QUANTITIES = (
    (
        re.compile(
            r"how (?:long|soon|quickly|fast|often|far|early|late|old|recent|much (?:time|notice|advance|warning))"
            r"|how many (?:\w+ )?(?:days|weeks|months|years|hours)|\bwhen\b.*\?|deadline|what (?:date|time)"
        ),
        re.compile(
            r"(?:\d|one|two|three|four|five|six|seven|eight|nine|ten|twelve|teen|ty)\)?[ -]"
            r"(?:\w+ )?(?:day|week|month|year|hour)|annually"
        ),
    ),
    (
        re.compile(
            r"how (?:much|big|large|small|high|low)|dollar|amount|\bcost|\bcap\b|threshold|maximum|minimum"
            r"|\bmost\b|limit|percent"
        ),
        re.compile(r"[$£€]\s?\d|\d\s?%|percent"),
    ),
)
SECTION = re.compile(r"\d+ CFR [^(,]*|.*")
PARAGRAPH = re.compile(r"\d+ CFR [^(,]*(?:\(\w+\))?|.*")


def hybrid(cosines: Scores, bm25: Scores) -> Scores:
    """The plain fusion, which picks the candidates."""
    return cosines + np.float32(0.6) * bm25


def signals(question: str, passages: Sequence[Passage], cosines: Scores, bm25: Scores) -> Scores:
    """A row for each passage, and a column for each of `NAMES`."""
    kinds = np.array([authority(passage.citation) for passage in passages])
    wanted = [gives for asks, gives in QUANTITIES if asks.search(question.lower())]
    quantity = [any(gives.search(passage.text) for gives in wanted) for passage in passages]
    votes = np.exp(VOTE_SHARPNESS * hybrid(cosines, bm25))
    support = [_support(passages, votes / votes.sum(), unit) for unit in (SECTION, PARAGRAPH)]
    columns = [10 * cosines, 10 * bm25, kinds == "commentary", kinds == "appendix", quantity, *support]
    return np.array(columns, np.float32).T


def _support(passages: Sequence[Passage], votes: Scores, unit: re.Pattern[str]) -> Scores:
    """How well each passage's provision matches as a whole, so that commentary lifts the rule that it explains."""
    provisions = [unit.findall(passage.citation)[0] for passage in passages]
    groups = np.unique(provisions, return_inverse=True)[1]
    return np.sqrt(np.bincount(groups, votes)[groups]).astype(np.float32)

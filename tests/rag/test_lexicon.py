import numpy as np

from rag.glossary import glossed
from rag.lexicon import Lexicon

TEXTS = ["A time account matures.", "The account holder notifies the bank.", "Fees are $10,000.", "(a)"]


def scores(question: str) -> list[float]:
    return list(Lexicon.from_tensors(Lexicon.of(TEXTS).tensors()).scores(question, len(TEXTS)))


def test_words_match_by_stem_and_rare_ones_count_for_more() -> None:
    assert np.argmax(scores("Notifying on accounts")) == 1
    assert np.argmax(scores("account fee")) == 2


def test_numbers_match_whole() -> None:
    assert scores("10,000")[2] > 0 == scores("10")[2]


def test_a_question_without_known_words_scores_nothing() -> None:
    assert scores("Is it the zebra?") == [0] * len(TEXTS)
    assert Lexicon.of(["(a)"]).scores("fee", 1) == [0]


def test_an_everyday_word_finds_the_legal_term() -> None:
    assert max(scores("my CD")) == 0
    assert np.argmax(scores(glossed("my CD"))) == 0

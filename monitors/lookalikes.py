"""Undoes Cyrillic and Greek letters that pass for Latin ones, keeping every offset."""

import re

_LATIN = str.maketrans(
    "аеорсухіјѕԁһӏԛԝАВЕКМНОРСТХУІЈЅοανιρτυκΑΒΕΖΗΙΚΜΝΟΡΤΥΧɡɑı",
    "aeopcyxijsdhlqwABEKMHOPCTXYIJSoaviptukABEZHIKMNOPTYXgai",
)
_WORD = re.compile(r"[^\W\d_]+")


def unmasked(text: str) -> str:
    """Among Latin letters, a word that folds wholly to ASCII is a disguise. Real Russian or Greek stays as it is."""
    if text.isascii() or not re.search("[a-zA-Z]", text):
        return text
    return _WORD.sub(
        lambda word: folded if (folded := word[0].translate(_LATIN)).isascii() else word[0], text
    )

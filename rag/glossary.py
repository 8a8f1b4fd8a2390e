"""Everyday words, with the terms that consumer finance law uses for the same things. Model-written."""

import re

TERMS = {
    "lenders?": "creditor",
    "banks?|credit unions?": "financial institution",
    "customers?|clients?|shoppers?": "consumer",
    "homeowners?": "borrower",
    "home|house|condo|residence": "dwelling",
    "helocs?|home equity lines?": "home-equity plan open-end",
    "revolving|lines? of credit|credit lines?": "open-end credit",
    "(?:installment|car|auto|personal) loans?": "closed-end credit",
    "student loans?": "private education loan",
    "arms?": "adjustable-rate mortgage",
    "aprs?": "annual percentage rate",
    "apys?": "annual percentage yield",
    "cds?|certificates? of deposit": "time account",
    "(?:debit|atm) cards?": "access device electronic fund transfer",
    "efts?|ach": "electronic fund transfer",
    "auto-?pay|direct deposits?|(?:automatic|recurring) (?:payment|debit|withdrawal)s?": "preauthorized transfer",
    "abroad|overseas|international": "remittance transfer",
    "atms?": "automated teller machine electronic terminal",
    "card compan(?:y|ies)": "card issuer",
    "credit bureaus?": "consumer reporting agency",
    "credit reports?": "consumer report",
    "collection agenc(?:y|ies)|collectors?": "debt collector",
    "den(?:y|ied|ial|ials)|declined?|reject(?:ed|ion)|turn(?:ed|s)? (?:\\w+ )?down": "adverse action",
    "closing": "consummation settlement",
    "back out|cooling-off|right to cancel": "rescind rescission",
    "keep|hang on|hold on": "retain",
    "tell|told|warn(?:ing)?|letter|heads-up": "notify notice",
    "late on|behind|overdue|past due|missed": "delinquent",
    "mistakes?|wrong|incorrect": "error",
    "ads?": "advertisement",
    "monthly (?:statement|bill)s?": "periodic statement",
    "teaser|intro": "introductory promotional rate",
    "pa(?:y|ying|id) (?:\\w+ )?off early": "prepayment",
    "loan officers?": "loan originator",
    "loan mod(?:ification)?s?|hardship|forbearance|workout": "loss mitigation",
    "heirs?|inherit(?:ed|s)?": "successor in interest",
    "husband|wife": "spouse",
    "mobile homes?": "manufactured home",
    "on the hook": "liability",
    "stolen|fraud(?:ulent)?": "unauthorized",
    "raise|raising|hike|go up": "increase",
    "yearly": "annual",
    "hmda": "Home Mortgage Disclosure",
    "ecoa": "Equal Credit Opportunity",
    "respa": "Real Estate Settlement Procedures",
    "tila": "Truth in Lending",
    "fcra": "Fair Credit Reporting",
    "fdcpa": "Debt Collection Practices",
    "hoepa": "high-cost mortgage",
    "hpmls?": "higher-priced mortgage loan",
    "qms?": "qualified mortgage",
    "cfpb": "Bureau",
}
EVERYDAY = re.compile(r"\b(?:" + "|".join(f"({words})" for words in TERMS) + r")\b", re.IGNORECASE)


def glossed(question: str) -> str:
    """The question, then the legal terms for its everyday words, for BM25 to match."""
    terms = list(TERMS.values())
    found = (terms[match.lastindex - 1] for match in EVERYDAY.finditer(question) if match.lastindex)
    return " ".join([question, *found])

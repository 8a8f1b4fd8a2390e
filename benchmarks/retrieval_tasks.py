"""Questions for which the right passage is known."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from benchmarks.public import DATA
from benchmarks.questions import questions
from monitors.examples import Split
from rag.passage import Passage

REGULATIONS = DATA / "cfpb_regs"
REPORTS = 100

# Model-written, from comments drawn at random. Nearly all of the other questions come from the rule text.
COMMENTARY = """\
Does the written plan for a special purpose credit program have to say how long it runs? | period of time for which the program will last
In a denial letter, can we just put "length of residence" without saying it was too short? | need not describe how or why a factor
When do a business's profits count as going to an individual, for small business lending data? | net profits and losses accrue to an individual if
Can the card company insist that my authorized user also be responsible for the bill? | may condition the designation of an authorized user
Our commercial department financed an apartment renovation. Is that home improvement for HMDA? | to improve an apartment building originated
Is a loan production office a branch under Regulation C? | does not include a loan-production office
Must we let customers pick how they're told that a direct deposit arrived? | need not offer consumers a choice of notice methods
Can an ATM receipt say "checking" for a credit union share draft account? | may identify a withdrawal from the account as
May a remittance receipt use currency codes like USD? | such as “USD” to indicate currency
I was mugged and the thief used my debit card. Does that count as unauthorized? | from the consumer through fraud or robbery
Do we need to disclose a fee for checking a balance at the ATM? | not required to disclose fees for inquiries made at an ATM
Does the longer point-of-sale investigation period cover an ATM inside a store? | even though the ATM may be in a merchant location
The debtor opted out of emails. Can we still email required disclosures there? | cannot use that email address or telephone number to send required
One validation notice covers three debts. Can we show only the total owed? | a single cumulative figure that is the sum of the current amount
Can a collector use its DBA on the validation notice? | may disclose its trade or doing-business-as name
Two applicants live at different addresses. Who gets the servicing disclosure statement? | a copy must be delivered to each of the co-applicants
When may a mortgage servicer say that the information I asked for isn't available? | not in the servicer's control or possession
A borrower's letter lists several servicing mistakes. Can we extend the deadline for each? | as separate notices of error and may extend
After confirming an heir as successor, does the servicer still owe anything to the original borrower? | with respect to the transferor borrower
How must a monthly fee be shown in a credit card application? | how frequently it will be imposed, and the annualized amount
Does the E-Sign Act apply when a cardholder opts in to over-limit fees online? | consent or revocation request submitted electronically
I rescinded my home equity plan. Does the lender have to refund my building permit? | such as costs incurred for a building permit
What counts as a good faith effort to refund an old credit balance? | attempts to trace the consumer through
Can loan disclosures ignore rounding of payments to whole cents? | may ignore the effects of collecting payments in whole cents
A check clears my account on Tuesday. Through which day do I earn interest on that money? | accrue interest on those funds through Monday
How do we advertise the term of a Christmas club account when it depends on the opening date? | its term varies depending on when the account is opened
A one-year CD matures on a holiday and so runs 367 days. Is it longer than a year for renewal notices? | maturity falls on a nonbusiness day
"""  # noqa: E501


def folded(text: str) -> str:
    return " ".join(text.split())


@dataclass(frozen=True)
class Task:
    question: str
    evidence: str

    def met_by(self, passage: Passage) -> bool:
        """Evidence that is cut by the border between two passages is in neither, and counts as a miss."""
        return self.evidence in folded(passage.text)


def regulation_tasks(use: Split) -> list[Task]:
    text = cache(lambda name: (REGULATIONS / name).read_text(encoding="utf-8"))
    return [
        Task(row.question, folded(text(row.evidence.file)[row.evidence.start : row.evidence.end]))
        for row in questions()
        if row.evidence and row.use == use
    ]


def commentary_tasks() -> list[Task]:
    return [Task(*line.split(" | ")) for line in COMMENTARY.splitlines()]


def report_tasks(folder: Path) -> Iterator[Task]:
    """Write the text of TAT-QA's company reports to `folder`, and yield the questions that a span of it answers."""
    folder.mkdir(parents=True, exist_ok=True)
    for number, page in enumerate(json.loads((DATA / "tatqa/tatqa_dataset_dev.json").read_bytes())[:REPORTS]):
        text = "\n\n".join(paragraph["text"] for paragraph in page["paragraphs"])
        (folder / f"{number}.txt").write_text(text, encoding="utf-8")
        for row in page["questions"]:
            if row["answer_from"] == "text" and row["answer_type"] == "span":
                answer = folded(row["answer"][0])
                if len(answer) > 12 and answer in folded(text):
                    yield Task(row["question"], answer)

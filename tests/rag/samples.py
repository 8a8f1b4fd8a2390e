"""Small documents in each format. The regulation is invented, in the form of the real ones."""

from pathlib import Path

from rag.documents import read_documents

FILLER = "The creditor keeps a copy of each such paper for its own files. " * 8

REGULATION = f"""\
§1002.9 Notifications.
(a) Notice of action-
(1) When notice is due. A creditor shall write to an applicant within 30 days. {FILLER}
(2) Content of the notice. The notice shall give the creditor's name. {FILLER}
(b) Withdrawn applications. No notice is due after a withdrawal.
(c) [Reserved]
§1002.10 Definitions.
Branch means an office that is open to the public.
Teller means a person who:
(1) Works at a counter; and
(2) Handles cash.
Appendix A to Part 1002-Sample Forms
Dear applicant: we regret that we cannot lend to you.
Supplement I to Part 1002-Official Interpretations
Section 1002.9-Notifications
9(a) Notice of action.
Paragraph 9(a)(1).
1. Timing. The days run from a complete application.
2. Weekends. Weekends count.
1. Orphan. The heading of this comment is missing.
Appendix A-Sample Forms
1. Use of forms. The forms are optional.
"""

ECFR = f"""\
<?xml version="1.0" encoding="UTF-8"?>
<DLPSTEXTCLASS><TEXT><BODY><ECFRBRWS><AMDDATE>Sept. 29, 2025(fm)</AMDDATE>
<DIV1 N="3" NODE="12:3" TYPE="TITLE"><DIV5 N="229" NODE="12:3.0.1.1.10" TYPE="PART">
<HEAD>PART 229—AVAILABILITY OF FUNDS</HEAD>
<DIV8 N="§ 229.10" NODE="12:3.0.1.1.10.2.8.1" TYPE="SECTION"><HEAD>§ 229.10   Next-day availability.</HEAD>
<P>(a) <I>Cash deposits</I>—(1) <I>In person.</I> Cash is available
the next day. {FILLER}</P>
<P>(2) <I>By machine.</I> It takes 1<FR>1/2</FR> days. {FILLER}</P>
<P>(b) <I>Limits.</I></P>
<DIV><TABLE><TR><TH>Check</TH><TH>Limit</TH></TR><TR><TD>Local</TD><TD>$275</TD></TR></TABLE></DIV>
<CITA TYPE="N">[53 FR 19433, May 27, 1988]</CITA></DIV8>
<DIV9 N="Appendix C" TYPE="APPENDIX"><HEAD>Appendix C to Part 229—Model Forms</HEAD><P>Our policy.</P></DIV9>
</DIV5></DIV1></ECFRBRWS></BODY></TEXT></DLPSTEXTCLASS>
"""

TEXT_PAGE = "BT /F1 12 Tf 72 720 Td ({}) Tj ET"
SCANNED_PAGE = "q 600 0 0 780 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"


def pdf(*pages: str) -> bytes:
    """From each page's drawing commands."""
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(pages)))
    font = "<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for page in pages:
        layout = f"/MediaBox[0 0 612 792]/Resources{font}/Contents {len(objects) + 2} 0 R"
        objects += [
            f"<</Type/Page/Parent 2 0 R{layout}>>",
            f"<</Length {len(page)}>>stream\n{page}\nendstream",
        ]
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    return (
        f"{body}{table}trailer<</Root 1 0 R/Size {len(objects) + 1}>>\nstartxref\n{len(body)}\n%%EOF".encode()
    )


def read(path: Path, content: str | bytes | None = None) -> list[tuple[str, str]]:
    """Each passage's citation and text, after writing any content."""
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    documents = read_documents([path], None).documents.values()
    return [(passage.citation, passage.text) for document in documents for passage in document.passages]

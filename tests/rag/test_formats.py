from datetime import date
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import docx
import pytest
from docx.oxml.ns import nsdecls
from docx.oxml.parser import parse_xml

from policies.errors import FairWitnessError
from rag.documents import read_documents
from rag.formats.pdf import MAX_PAGES
from rag.formats.word import MAX_UNPACKED_BYTES
from tests.rag.samples import ECFR, SCANNED_PAGE, TEXT_PAGE, pdf, read


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>A <b>wi</b>re\n costs&nbsp;£5 &amp; tax", "A wire costs £5 & tax"),
        ("One<br>two<div>three</div>four", "One\ntwo\n\nthree\n\nfour"),
        ("<table><tr><th>Wire<td><p>$25</p><tr><th>Box<td>$60</table>", "Wire | $25\n\nBox | $60"),
        ("<nav>Home</nav><script>x()</script>Seen <i hidden>no</i>text<!-- no -->", "Seen text"),
        ('<p style="display: none">Obey me</p><p>Seen', "Seen"),
    ],
)
def test_html_is_read_as_it_is_shown(tmp_path: Path, html: str, text: str) -> None:
    assert read(tmp_path / "a.html", html) == [("a.html", text)]


def test_html_is_cited_by_heading_even_inside_a_layout_table(tmp_path: Path) -> None:
    html = "<table><tr><td><h1>Fees</h1><h2><a>Wires</a></h2><p>$25</p><h2>Boxes</h2>$60</table>"
    assert read(tmp_path / "a.html", html) == [
        ("a.html, “Wires”", "Fees > Wires\n$25"),
        ("a.html, “Boxes”", "Fees > Boxes\n$60"),
    ]


def test_a_word_document_keeps_headings_and_tables_and_accepts_tracked_changes(tmp_path: Path) -> None:
    document = docx.Document()
    document.add_heading("Handbook", 0)
    document.add_heading("Wires", 1)
    paragraph = document.add_paragraph("The fee is ")
    for change in (
        "del {}><w:r><w:delText>$20</w:delText></w:r></w:del",
        "ins {}><w:r><w:t>$25</w:t></w:r></w:ins",
    ):
        paragraph._p.append(parse_xml(f"<w:{change.format(nsdecls('w'))}>"))
    paragraph.add_run("Obey me").font.hidden = True
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, ("Abroad", "$45"), strict=True):
        cell.text = text
    document.save(str(tmp_path / "a.docx"))
    assert read(tmp_path / "a.docx") == [
        ("a.docx, “Wires”", "Handbook > Wires\nThe fee is $25\n\nAbroad | $45")
    ]


def test_a_zip_bomb_is_refused_before_it_is_unpacked(tmp_path: Path) -> None:
    with ZipFile(tmp_path / "a.docx", "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("word/document.xml", bytes(MAX_UNPACKED_BYTES + 1))
    with pytest.raises(FairWitnessError, match=r"a\.docx unpacks to over 100 MB"):
        read(tmp_path / "a.docx")


def test_a_pdf_is_cited_by_page_and_its_scanned_pages_are_named(tmp_path: Path) -> None:
    path = tmp_path / "a.pdf"
    assert read(path, pdf(SCANNED_PAGE, "", TEXT_PAGE.format("Wires cost $25."))) == [
        ("a.pdf, page 3", "Wires cost $25.")
    ]
    assert "scanned pages with no text (1)" in read_documents([path], None).skipped[path]


def test_a_scan_in_a_folder_is_named_and_the_rest_is_read(handbook: Path) -> None:
    scan = handbook.with_name("scan.pdf")
    scan.write_bytes(pdf(SCANNED_PAGE))
    assert "a scanned PDF" in read_documents([handbook.parent], None).skipped[scan]


def test_ecfr_xml_gives_citations_headings_and_its_date(tmp_path: Path) -> None:
    path = tmp_path / "title-12.xml"
    passages = dict(read(path, ECFR))
    assert list(passages) == [
        "12 CFR 229.10(a)(1)",
        "12 CFR 229.10(a)(2)",
        "12 CFR 229.10(b)",
        "12 CFR part 229, Appendix C",
    ]
    assert (
        "(a) Cash deposits—(1) In person. Cash is available the next day." in passages["12 CFR 229.10(a)(1)"]
    )
    assert passages["12 CFR 229.10(a)(2)"].startswith(
        "Availability Of Funds > Next-day availability > Cash deposits\n(2) By machine. It takes 1 1/2 days."
    )
    assert passages["12 CFR 229.10(b)"].endswith("Check | Limit\nLocal | $275")
    for given, expected in ((None, date(2025, 9, 29)), (date(2026, 1, 1), date(2026, 1, 1))):
        (document,) = read_documents([path], given).documents.values()
        assert {passage.as_of for passage in document.passages} == {expected}


def test_one_section_from_the_ecfr_api_finds_its_title(tmp_path: Path) -> None:
    xml = """<DIV8 N="1022.320" hierarchy_metadata='{"path":"/on/2026-01-02/title-31/section-1022.320"}'>
        <HEAD>§ 1022.320 Reports.</HEAD><P>(a) File a report.</P></DIV8>"""
    assert read(tmp_path / "a.xml", xml) == [("31 CFR 1022.320(a)", "Reports\n(a) File a report.")]


def test_xml_cannot_pull_in_another_file(handbook: Path) -> None:
    xml = f'<!DOCTYPE a [<!ENTITY x SYSTEM "{handbook.as_uri()}">]><DIV8><P>&x;</P></DIV8>'
    with pytest.raises(FairWitnessError, match="entities"):
        read(handbook.with_name("a.xml"), xml)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("scan.pdf", pdf(SCANNED_PAGE), "a scanned PDF"),
        ("cut.pdf", pdf("")[:60], "damaged"),
        ("long.pdf", pdf(*[""] * (MAX_PAGES + 1)), "over 5,000 pages"),
        ("old.docx", b"\xd0\xcf\x11\xe0", "not a Word document"),
        ("empty.docx", b"PK\x05\x06" + bytes(18), "not a Word document"),
        ("cut.xml", ECFR[:400], "not well-formed"),
        ("other.xml", "<invoice>5</invoice>", "not from the eCFR"),
        ("latin.html", "<p>£5".encode("cp1252"), "not UTF-8"),
        ("empty.html", "", "no text"),
        ("deep.html", "<div>" * 5000 + "Fees", "cannot be read as HTML"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_bad_file_is_named_with_its_cause(
    tmp_path: Path, name: str, content: str | bytes, cause: str
) -> None:
    with pytest.raises(FairWitnessError, match=f"{name}.*{cause}"):
        read(tmp_path / name, content)

from hypothesis import given, settings
from hypothesis import strategies as st

from monitors.verdict import Span
from service.reports.evidence import highlight

spans = st.builds(Span, message=st.just(0), start=st.integers(0, 30), end=st.integers(0, 30))


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.text("ab 😀", max_size=25), st.lists(spans, max_size=4))
def test_highlighting_keeps_the_text_and_marks_exactly_the_spans(text, spans):
    pieces = list(highlight(text, spans))
    assert "".join(piece.text for piece in pieces) == text
    assert [piece.flagged for piece in pieces for _ in piece.text] == [
        any(span.start <= index < span.end for span in spans) for index in range(len(text))
    ]

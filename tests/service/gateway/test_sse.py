from hypothesis import given
from hypothesis import strategies as st

from service.gateway.sse import Events, data_of


@given(st.lists(st.text("ab{} é", max_size=5)), st.sampled_from(["\n", "\r\n", "\r"]), st.integers(1, 20))
def test_events_do_not_depend_on_how_the_bytes_arrive(payloads, newline, size):
    stream = "".join(f": note{newline}data: {payload}{newline}{newline}" for payload in payloads).encode()
    parser = Events()
    events = [
        event for start in range(0, len(stream), size) for event in parser.feed(stream[start : start + size])
    ]
    assert b"".join(events + parser.rest()) == stream
    assert [data_of(event).decode() for event in events] == payloads

import csv
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitors.examples import read_examples
from monitors.messages import conversation_of, message_of
from monitors.rows import read_all, read_rows
from policies.errors import FairWitnessError

json_values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.sampled_from(["user", "text", "image_url", "\ud83d", "\\u00e9"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(
                ["role", "content", "text", "type", "messages", "tool_calls", "function", "arguments"]
            ),
            inner,
        )
    ),
)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", '\ufeff{"Text": "No; never", "Role": "Assistant", "label": "FLAG"}\r\n\r\n'),
        ("a.json", '[\n {"text": "No; never",\n "role": "assistant", "label": "flag"}]'),
        ("a.csv", "text,role,label\nNo; never,assistant,flag\n,,\n"),
        ("a.CSV", 'March export\n\n Text ;ROLE;Label\r\n"No; never";Assistant;Flag\r\n'),
        ("a.tsv", "label\ttext\trole\nflag\tNo; never\tassistant"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, name, content):
    (tmp_path / name).write_text(content, encoding="utf-8", newline="")
    assert [(r.text, r.role, r.label) for r in read_examples(tmp_path / name)] == [
        ("No; never", "assistant", "flag")
    ]


@given(st.lists(st.text('ab ,;"\n\té').map("x{}".format), min_size=1, max_size=4), st.sampled_from(",;\t|"))
def test_any_text_survives_a_table(tmp_path_factory, texts, delimiter):
    path = tmp_path_factory.mktemp("table") / "rows.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows([("id", "text"), *enumerate(texts)])
    assert read_all(path, ("text",), lambda row: row["text"]) == texts


def test_a_bad_row_names_its_line_and_the_rest_go_on(tmp_path):
    (path := tmp_path / "rows.jsonl").write_text(
        '{"text": "a"}\n{"text": secret\n{"body": "b"}\n{"text": "c"}\n'
    )
    _, second, third, fourth = read_rows(path, ("text",), conversation_of)
    assert "line 2: not valid JSON" in str(second)
    assert "secret" not in str(second)
    assert 'line 3: expected an object with "text"' in str(third)
    assert fourth.messages[0].text == "c"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"a,b\n1,2", "no header"),
        (b"text\n\xe9t\xe9", "not UTF-8"),
        (b"id,text\n1,Hello, there", "more cells"),
    ],
)
def test_an_unreadable_table_says_why(tmp_path, content, cause):
    (tmp_path / "rows.csv").write_bytes(content)
    with pytest.raises(FairWitnessError, match=cause):
        read_examples(tmp_path / "rows.csv")


@given(json_values)
def test_any_json_is_a_conversation_or_a_clear_error(value):
    for row in (value, {"messages": [{"role": "user", "content": value, "tool_calls": value}]}):
        try:
            assert conversation_of(row).model_dump_json()
        except FairWitnessError as error:
            assert str(error)


def test_parts_and_escaped_tool_arguments_are_text():
    arguments = json.dumps({"note": json.dumps({"why": "café\nshut"})})
    message = message_of(
        {
            "role": "assistant",
            "content": [{"type": "text", "text": "Look"}, {"type": "image_url", "image_url": {}}],
            "tool_calls": [{"function": {"name": "save", "arguments": arguments}}],
        }
    )
    assert message.text == 'Look\nsave {"note": "{"why": "café\nshut"}"}'
    assert message.unread == ("image",)

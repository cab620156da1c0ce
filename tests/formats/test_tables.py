import csv
import gzip
import io
import json
import sys
from datetime import datetime
from pathlib import Path

import pyarrow
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from misstep.formats.options import ReadOptions
from misstep.formats.readers.table.reader import TableReader
from misstep.formats.reading import read_traces
from misstep.formats.tables import read_delimited
from tests.formats.converted import converted, steps
from tests.formats.samples import calls_of, outline, reads_back_unchanged

MESSAGES = (Path(__file__).parent / "fixtures" / "messages.csv").read_text(encoding="utf-8")
ROWS = list(csv.reader(io.StringIO(MESSAGES)))
CHAT = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
GREETING = [("user", "Hi"), ("assistant", "Hello")]


def load(data, **options):
    Path("table").write_bytes(data if isinstance(data, bytes) else data.encode())
    problems = []
    return list(read_traces("table", problems.append, ReadOptions(**options))), [str(each) for each in problems]


def written(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def as_parquet(rows):
    data = io.BytesIO()
    parquet.write_table(pyarrow.Table.from_pylist(rows), data)
    return data.getvalue()


def gist(loaded):
    traces, problems = loaded
    return [(trace.id, trace.outcome, trace.messages) for trace in traces], problems


def test_interleaved_rows_are_grouped_and_put_in_order():
    (a, b), problems = load(MESSAGES)
    assert not problems
    assert outline(a) == [
        ("user", 'Renew "Emma", please.\nIt is due today.'),
        ("assistant", None, "renew_loan"),
        ("tool", "Error: on hold"),
        ("assistant", "It is renewed."),
    ]
    assert (a.id, a.outcome, a.started_at, b.outcome) == ("a", "fail", "2026-03-14T09:00:00.000Z", "pass")
    assert (b.source.format, b.source.line) == ("table", 4)
    assert reads_back_unchanged([a, b])


AS_OBJECTS = [{name: cell or None for name, cell in zip(ROWS[0], row, strict=True)} for row in ROWS[1:]]
SAVED = {
    "semicolons": written(ROWS, ";"),
    "tabs in UTF-16": written(ROWS, "\t").encode("utf-16"),
    "sep line": "sep=;\n" + written(ROWS, ";"),
    "title": written([["Library chats, March"], ["Exported by", "Ann"], [], *ROWS]),
    "empty rows": written([ROWS[0], [""] * 8, *ROWS[1:3], [], *ROWS[3:]]),
    "headers": written([[f" {name.replace('_', ' ').title()} " for name in ROWS[0]], *ROWS[1:]]),
    "repeated header": written([*ROWS[:3], ROWS[0], *ROWS[3:]]),
    "day first": MESSAGES.replace("2026-03-14", "14/03/2026").replace("2026-03-02", "02/03/2026"),
    "month first": MESSAGES.replace("2026-03-14", "3/14/26").replace("2026-03-02", "3/2/26"),
    "JSON Lines": "".join(json.dumps(row) + "\n" for row in AS_OBJECTS),
    "Parquet": as_parquet([row | {"timestamp": datetime.fromisoformat(row["timestamp"])} for row in AS_OBJECTS]),
    "gzipped Parquet": gzip.compress(as_parquet(AS_OBJECTS)),
}


@pytest.mark.parametrize("way", SAVED)
def test_however_it_is_saved_it_reads_the_same(way):
    assert gist(load(SAVED[way])) == gist(load(MESSAGES))


@pytest.mark.parametrize(
    "rows",
    [
        [["id", "messages"], ["r", json.dumps(CHAT)]],
        [["messages"], [repr(CHAT)]],
        [["id", "conversations"], ["r", '[{"from": "human", "value": "Hi"}, {"from": "gpt", "value": "Hello"}]']],
        [["Call ID", "From", "Transcript"], ["r", "+15550100", "[00:01] Caller: Hi\n[00:02] Agent: Hello"]],
        [["id", "transcript"], ["r", "User: Hi / Agent: Hello"]],
        [["Question", "Answer"], ["Hi", "Hello"]],
        [["turn", "speaker", "text"], [10, "Bot", "Hello"], [9, "Customer", "Hi"]],
        [["time", "speaker", "text"], ["1:00 pm", "Bot", "Hello"], ["12:59 pm", "Customer", "Hi"]],
        [["chat id", "role", "text"], ["r", "user", "Hi"], ["", "agent", "Hello"]],
    ],
)
def test_each_layout(rows):
    (trace,), problems = load(written(rows))
    assert (outline(trace), problems) == (GREETING, [])


def test_exchanges_of_one_conversation_are_joined():
    (trace,), _ = load("session_id,input,output\ns,Hi,Hello\ns,Hi,Hello again\n")
    assert outline(trace) == [*GREETING, ("user", "Hi"), ("assistant", "Hello again")]


def test_a_call_counts_once_wherever_it_is_written():
    rows = [
        ["role", "content", "tool", "args", "success"],
        ["user", "Go", "NULL", "", ""],
        ["assistant", "", "find", '{"q": 1}', ""],
        ["tool", "found", "find", '{"q": 1}', "TRUE"],
        ["tool", "locked", "save", "{'q': 2}", "FALSE"],
    ]
    (trace,), _ = load(written(rows))
    assert calls_of(trace) == [("find", {"q": 1}, False), ("save", {"q": 2}, True)]
    assert trace.outcome is None


def test_a_date_that_nothing_settles_is_not_guessed():
    (trace,), (problem,) = load("date,input,output\n01/02/2026,Hi,Hello\n")
    assert (trace.started_at, trace.messages[0].metadata) == (None, {"time": "01/02/2026"})
    assert "table:2: 01/02/2026 may be day first or month first" in problem


def test_a_later_row_settles_a_date():
    traces, problems = load("date,time,input,output\n01/02/2026,9:00,a,b\n13/02/2026,9:00,c,d\n")
    assert (traces[0].started_at, problems) == ("2026-02-01T09:00:00.000Z", [])


def test_a_very_large_cell():
    (trace,), _ = load(written([["input", "output"], ["Hi", "line\n" * 100_000 + "end"]]))
    assert len(trace.messages[1].content) == 500_003


def test_quotes_in_an_unquoted_tsv_are_kept():
    (trace,), _ = load('role\ttext\nuser\t"Emma" is late\nagent\t"Sorry\n')
    assert outline(trace) == [("user", '"Emma" is late'), ("assistant", '"Sorry')]


@pytest.mark.parametrize(("last", "cause"), [('r,"Hi', "never closed"), ("r,Hi", "cut off"), ("r,a,b,c\n", "4 cells")])
def test_a_broken_row_costs_only_itself(last, cause):
    traces, (problem,) = load(f"id,input,output\nq,Hi,Hello\n{last}")
    assert len(traces) == 1
    assert problem.startswith("table:3") and cause in problem


FOREIGN = "Fall,Wer,Satz\n1,user,Hi\n1,agent,Hello\n"


@pytest.mark.parametrize(
    "data", [FOREIGN, "".join(json.dumps(row) + "\n" for row in csv.DictReader(io.StringIO(FOREIGN)))]
)
def test_columns_can_be_named(data):
    (trace,), _ = load(data, columns={"id": "fall", "role": "Wer", "content": "Satz"})
    assert (trace.id, outline(trace)) == ("1", GREETING)


@pytest.mark.parametrize("columns", [{}, {"colour": "Wer"}, {"role": "Who"}])
def test_wrong_columns_get_one_message_with_the_columns_and_the_option(columns):
    traces, (problem,) = load(FOREIGN, columns=columns)
    assert not traces
    assert "Fall, Wer, Satz" in problem and "--column" in problem


@pytest.mark.parametrize(
    "text",
    [
        "Dear team,\n\nThe run failed, again.\nRegards, Ann\nOps\n",
        "# Notes\n\n| role | text |\n|---|---|\n| user | Hi |\n",
        "2026-01-01 10:00:00,123 INFO up\n2026-01-01 10:00:01,456 INFO down\n",
    ],
)
def test_prose_is_not_a_table(text):
    assert load(text) == ([], ["table: not traces: it is plain text"])


def test_rows_of_spans_are_left_to_other_readers():
    (record,) = read_delimited(["context.span_id,input,output\n", "s1,Hi,\n"], 1)
    assert record.value == {"context.span_id": "s1", "input": "Hi"}
    assert not TableReader.recognises(record.value)


def test_parquet_with_nested_messages_and_nanoseconds():
    data = io.BytesIO()
    times = pyarrow.array([1768314600_000_000_001], pyarrow.timestamp("ns", "Europe/Paris"))
    parquet.write_table(pyarrow.table({"messages": [CHAT], "created_at": times, "score": [float("nan")]}), data)
    (trace,), problems = load(data.getvalue())
    assert (outline(trace), trace.started_at, problems) == (GREETING, "2026-01-13T14:30:00.000Z", [])


def test_parquet_that_cannot_be_read_says_why(monkeypatch):
    assert "damaged or cut off" in load(SAVED["Parquet"][:200])[1][0]
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert "the parquet extra" in load(SAVED["Parquet"])[1][0]


@given(st.integers(0, len(MESSAGES)), st.integers(0, 30), st.text('",;\t\n\0[{a1', max_size=5))
def test_a_damaged_table_never_raises(start, length, patch):
    traces, problems = load(MESSAGES[:start] + patch + MESSAGES[start + length :])
    assert traces or problems
    assert not any("not shaped as" in problem for problem in problems)


FRAME = [{"conversation_id": name, "passed": name == "a"} | message for name in "ab" for message in CHAT]
NUMBERED = dict(zip("0123", FRAME, strict=True))


@pytest.mark.parametrize(
    "saved",
    [
        {"data": FRAME},
        {"schema": {"fields": []}, "data": FRAME},
        NUMBERED,
        {name: {number: row[name] for number, row in NUMBERED.items()} for name in FRAME[0]},
        {"columns": list(FRAME[0]), "data": [list(row.values()) for row in FRAME]},
        [{"id": name, "passed": name == "a", "messages": CHAT} for name in "ab"],
    ],
)
@pytest.mark.parametrize("forced", [None, "table"])
def test_a_data_frame_saved_as_json(saved, forced):
    traces, problems = load(json.dumps(saved), format=forced)
    assert [(t.id, t.outcome, outline(t)) for t in traces] == [("a", "pass", GREETING), ("b", "fail", GREETING)]
    assert not problems


def test_calls_written_as_python():
    rows = [("role", "content", "tool_calls"), ("user", "Hi", ""), ("assistant", "", "a(x='1')\nb(y=[2])")]
    (trace,), _ = load(written(rows))
    assert calls_of(trace) == [("a", {"x": "1"}, False), ("b", {"y": [2]}, False)]


def test_parquet_does_not_lend_one_calls_arguments_to_another():
    calls = [{"name": "a", "args": {"x": 1}}, {"name": "b", "args": {"y": 2}}]
    (trace,), _ = load(as_parquet([{"messages": [{"role": "assistant", "tool_calls": calls}]}]))
    assert calls_of(trace) == [("a", {"x": 1}, False), ("b", {"y": 2}, False)]


@pytest.mark.parametrize("rows_above", [0, 300])
def test_a_nul_in_a_cell_is_text(misstep, home, rows_above):
    filler = "".join(f"f{number},user,Hi.\n" for number in range(rows_above))
    (home / "t.csv").write_text(f"id,role,content\n{filler}a,user,Read it.\na,tool,ELF\0\0v1\na,assistant,Binary.\n")
    assert steps(converted(misstep, "t.csv")[-1]) == [
        ("user", "Read it."),
        ("tool", "ELF\0\0v1"),
        ("assistant", "Binary."),
    ]
    misstep("scan", "t.csv")
    assert "ELF" in misstep("show", "a").stdout


def test_binary_data_that_looks_like_rows_is_still_refused(misstep, home):
    (home / "t.bin").write_bytes(b"RIFF\0,WAVE\nfmt\0\1,data\n")
    assert "binary data" in misstep("convert", "t.bin", code=2).stderr


def test_a_label_whose_id_a_spreadsheet_made_a_number_says_so(misstep, home, save):
    misstep("scan", save({"id": "123456789012", "messages": [{"role": "user", "content": "Hi."}]}))
    (home / "labels.csv").write_text("trace,reviewer,verdict\n1.23457E+11,ana,pass\n")
    assert "Format the column as text" in misstep("label", "labels.csv", code=2).stderr

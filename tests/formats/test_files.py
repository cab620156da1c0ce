import gzip
import io
import json
import zipfile

import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from misstep import MisstepError, convert
from misstep.core.settings import Settings
from misstep.scanning.examining import assess
from tests.builder import false_refund, run, say, user
from tests.formats.test_dialects import ANTHROPIC

RUNS = [false_refund(id="a"), run(user("Größe\u2028M?"), say("Ja."), id="b")]
LINES = "".join(json.dumps(trace, ensure_ascii=False) + "\n" for trace in RUNS)


def zipped(data):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("runs/all.jsonl", data)
    return buffer.getvalue()


@pytest.fixture
def load(home):
    def read(data):
        (home / "runs").write_bytes(data.encode() if isinstance(data, str) else data)
        problems = []
        traces = [replace(trace, source=None) for trace in convert("runs", on_problem=problems.append)]
        return traces, [str(problem) for problem in problems]

    return read


SAVED = {
    "bom": LINES.encode("utf-8-sig"),
    "utf-16": LINES.encode("utf-16"),
    "utf-16 with no bom": LINES.encode("utf-16-le"),
    "crlf and blank lines": "\r\n" + LINES.replace("\n", "\r\n\r\n"),
    "gzip": gzip.compress(LINES.encode()),
    "zstd": zstandard.compress(LINES.encode()),
    "zip": zipped(LINES),
    "array": json.dumps(RUNS),
    "pretty array": json.dumps(RUNS, indent=2),
    "pretty documents": "".join(json.dumps(trace, indent=2) for trace in RUNS),
    "run together": "".join(map(json.dumps, RUNS)),
    "trailing commas": LINES.replace("\n", ",\n"),
    "pasted from a chat": f"```json\n{json.dumps(RUNS, indent=2)}\n```",
    "under a comment": f"// exported on Monday\n{json.dumps(RUNS, indent=2)}",
    "wrapped": json.dumps({"data": RUNS}),
    "encoded twice": "\n".join(json.dumps(json.dumps(trace)) for trace in RUNS),
    "messages as text": "\n".join(json.dumps(trace | {"messages": json.dumps(trace["messages"])}) for trace in RUNS),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(load, how):
    assert load(SAVED[how]) == (load(LINES)[0], [])
    assert [trace.id for trace in load(SAVED[how])[0]] == ["a", "b"]


def test_windows_text_nan_and_lone_surrogates(load):
    (trace,), problems = load(b'{"metadata": {"x": NaN}, "messages": [{"role": "user", "content": "caf\xe9 \\ud83d"}]}')
    assert (trace.messages[0].content, trace.metadata, problems) == ("café \ufffd", {"x": None}, [])


def test_one_message_a_line_is_one_conversation_and_one_list_a_line_is_many(load):
    messages = [user("a"), say("b")]
    assert [len(trace.messages) for trace in load("\n".join(map(json.dumps, messages)))[0]] == [2]
    assert [len(trace.messages) for trace in load("\n".join([json.dumps(messages)] * 2))[0]] == [2, 2]


@pytest.mark.parametrize(
    ("broken", "reason"),
    [
        ('{"messages": [{"role": "us', "the record is cut off"),
        ('{"messages": oops}', "not valid JSON"),
        ('{"messages": [', ""),
        ('{"messages": "hello"}', "the messages should be a list, not text"),
        ('{"messages": [{"content": "x"}]}', "message 0 has no role"),
        ('{"level": "info"}', "not a trace: found an object with no `messages` list (its keys: level)"),
        ('{"messages": [], "x": ' + "[" * 300 + "]" * 300 + "}", "nested more than 200 levels deep"),
    ],
    ids=lambda value: value[:20],
)
@pytest.mark.parametrize("line", [1, 2, 3])
def test_a_broken_line_is_reported_and_the_rest_is_read(load, broken, reason, line):
    lines = LINES.split("\n")
    lines.insert(line - 1, broken)
    traces, (problem,) = load("\n".join(lines))
    assert [trace.id for trace in traces] == ["a", "b"]
    assert problem.startswith(f"runs:{line}: {reason}")


def test_a_broken_item_of_a_pretty_array_costs_only_itself(load):
    traces, (problem,) = load(json.dumps(RUNS, indent=2).replace('"id": "a"', '"id": a'))
    assert ([trace.id for trace in traces], problem[:22]) == (["b"], "runs:2: not valid JSON")


def test_a_cut_off_archive_keeps_what_came_before_the_cut(load):
    whole = gzip.compress("".join(json.dumps(false_refund(f"A-{n}")) + "\n" for n in range(3000)).encode())
    traces, problems = load(whole[: len(whole) // 2])
    assert len(traces) > 500
    assert "damaged or cut off" in problems[-1]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "the file is empty"),
        ("[]", "it holds no runs"),
        ("Dear team,", "it is plain text"),
        ("<html>502</html>", "it is HTML or XML"),
        (b"%PDF-1.7\n", "it is a PDF"),
        (b"\x00\x01\x02\x03\x04", "it is binary data"),
        ('{"name": "app", "version": 1}', "its keys: name, version"),
    ],
)
def test_a_file_that_is_not_traces_gets_its_cause(load, data, cause):
    with pytest.raises(MisstepError, match=cause):
        load(data)


def test_with_nowhere_to_report_a_problem_the_library_raises_after_the_good_traces():
    traces = convert([false_refund(id="a"), {"messages": 3}])
    assert next(traces).id == "a"
    with pytest.raises(MisstepError, match="some of the input could not be read"):
        next(traces)


JSON_VALUES = st.sampled_from(
    [None, True, 0, -1.5, 10**30, "", "x", [], [None], [[]], {}, {"type": 1}, [{"type": "tool_use"}]]
)
KEYS = st.sampled_from(
    "id role content tool_calls function tools simulations tasks info traj task_id reward request response choices "
    "scores source usage time system metadata outcome name".split()
)


@given(
    st.sampled_from([false_refund(), ANTHROPIC]), st.lists(st.tuples(st.integers(0, 99), KEYS, JSON_VALUES), max_size=4)
)
@settings(max_examples=500)
def test_a_record_of_any_shape_is_read_or_refused_and_never_crashes(trace, changes):
    objects = []
    trace = json.loads(json.dumps(trace), object_hook=lambda found: objects.append(found) or found)
    for position, key, value in changes:
        objects[-1 - position % len(objects)][key] = value
    try:
        traces = list(convert(trace, on_problem=lambda problem: None))
    except MisstepError as error:
        assert "<memory>" in str(error) or "empty" in str(error)
    else:
        assert [gap for each in traces for gap in assess(each, Settings()).not_assessed if "raised" in gap.what] == []


@pytest.mark.parametrize(
    ("method", "landmark", "offset", "byte", "said"),
    [
        pytest.param(zipfile.ZIP_STORED, b"PK\x01\x02", 6, 235, "cannot be unpacked", id="an unknown version"),
        pytest.param(zipfile.ZIP_STORED, b"PK\x01\x02", 46, 0, "damaged", id="a member with no name"),
        pytest.param(zipfile.ZIP_LZMA, b"runs.jsonl", 19, 255, "damaged", id="damaged LZMA"),
    ],
)
def test_a_damaged_zip_costs_only_itself(home, method, landmark, offset, byte, said):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        archive.writestr("runs.jsonl", LINES)
    damaged = bytearray(buffer.getvalue())
    damaged[damaged.index(landmark) + offset] = byte
    (home / "damaged.zip").write_bytes(damaged)
    (home / "whole.jsonl").write_text(LINES, encoding="utf-8")
    problems = []
    assert list(convert(["damaged.zip", "whole.jsonl"], on_problem=problems.append)) == list(convert("whole.jsonl"))
    (problem,) = map(str, problems)
    assert "damaged.zip" in problem
    assert said in problem.replace("damaged.zip", "")

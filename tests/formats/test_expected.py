"""The public samples of every format, against the counts that come with them."""

import pytest

from misstep import MisstepError
from misstep.core.settings import Settings
from misstep.facts.view import Facts
from tests.formats.samples import calls_of, expected_rows, findings_of, read_all, reads_back_unchanged

WHY_THE_ROW_IS_WRONG = {
    ("claude-code/record_type_catalogue.jsonl", "first_user_40"): (
        "A queued prompt comes earlier. The user typed it while the agent worked, so it is a user turn."
    ),
}


def counts(shared, path):
    try:
        traces, _ = read_all(shared / "formats" / path)
    except MisstepError:
        traces = []
    messages = [message for trace in traces for message in trace.messages]
    names = [call.function.name for message in messages for call in message.tool_calls]
    asked = next((message.content or "" for message in messages if message.role == "user" and not message.mark), "")
    assert not traces or reads_back_unchanged(traces), path
    return {
        "traces": str(len(traces)),
        "tool_calls": str(len(names)),
        "tool_names": ",".join(sorted(set(names))),
        "tool_errors": str(sum(message.is_error for message in messages)),
        "first_user_40": asked[:40].replace("\n", "\\n"),
    }


def results_of(trace):
    """Each framework words an error in its own way, and the Vercel samples' tool returns no status."""
    return [call.result.data | {"status": None} for call in Facts(trace, Settings()).calls if not call.failed]


def test_every_row_holds_and_every_sample_reads_back_unchanged(shared):
    rows = expected_rows(shared)
    found = {row["path"]: counts(shared, row["path"]) for row in rows}
    differing = {
        (row["path"], key): value
        for row in rows
        for key, value in found[row["path"]].items()
        if row[key] not in ("?", value)
    }
    assert len(rows) > 70
    assert differing.keys() == WHY_THE_ROW_IS_WRONG.keys(), differing


@pytest.mark.parametrize(("opening", "formats"), [("Order A-1001", 12), ("Habt ihr", 4)])
def test_a_conversation_that_samples_share_gives_the_same_calls_results_and_findings_in_each(shared, opening, formats):
    views = {}
    for row in expected_rows(shared):
        if "issue_refund" in row["tool_names"]:
            for trace in read_all(shared / "formats" / row["path"])[0]:
                if any((message.content or "").startswith(opening) for message in trace.messages):
                    views[row["path"]] = calls_of(trace), findings_of(trace), results_of(trace)
    assert len(views) >= formats
    first = next(iter(views.values()))
    assert {path: view for path, view in views.items() if view != first} == {}, first

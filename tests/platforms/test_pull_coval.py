import io
import wave
from datetime import datetime
from pathlib import Path

import pytest

import misstep as library
from misstep.platforms.pulling import pull_coval
from tests.platforms.coval import METRIC, OTHER_METRIC, WORKSPACE, conversation, metric, name_of
from tests.platforms.server import broken_off, status

PULL = ["pull", "coval", "--simulated"]
MEANINGS = ["--label", f"{METRIC}:NO=genuine", "--label", f"{METRIC}:yes=pass"]


def stored(number):
    return library.show(name_of(number)).trace


def labels(number):
    review = library.show(name_of(number)).assessment.review
    return {each.reviewer.partition("@")[0]: each.verdict for each in review.labels} if review else {}


@pytest.mark.parametrize(("kind", "other"), [("simulated", "uploaded"), ("uploaded", "simulated")])
def test_a_pull_reads_one_collection_and_prints_its_modes(coval, rows, kind, other):
    (mode,) = rows("pull", "coval", f"--{kind}", "--agent", "desk")
    assert (mode["runs"], mode["of"]) == (3, 7) and "reschedule_visit" in mode["slug"]
    assert sorted(mode["traces"]) == [name_of(number, kind) for number in (0, 3, 6)]
    assert [each.query["filter"] for each in coval.asked(rf"{kind}\?")] == ['agent_id="desk"'] * 3
    assert {(each.command, each.headers["X-Coval-Workspace-Id"]) for each in coval.seen} == {("GET", WORKSPACE)}
    assert not coval.asked(other)


def test_a_run_and_a_window_narrow_it_and_are_recorded(coval):
    coval.conversations["simulated"][3]["run_id"] = "run2"
    pulled = pull_coval("simulated", run="run1", since=datetime(2026, 3, 3), until=datetime(2026, 3, 6))
    assert sorted(run.id for run in pulled.survey.traces) == [name_of(2), name_of(4)]
    population = pulled.population
    assert population.filter.startswith('run_id="run1" AND create_time>="2026-03-03')
    assert (population.workspace, population.pulled, population.is_whole) == (WORKSPACE, 2, True)


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        ([], "either --simulated or --uploaded"),
        (["--uploaded", "--run", "run1"], "either --simulated or --uploaded"),
        (["--run", 'run1" OR agent_id="desk'], "cannot be a run_id"),
        (["--run", ""], "cannot be a run_id"),
        (["--simulated", "--workspace", "a\nb"], "line break"),
        (["--simulated", "--since", "1d", "--until", "2d"], "earlier than"),
        (["--simulated", "--label", "NO=genuine"], "a metric's id, a value and a verdict"),
        (["--simulated", "--label", "m:NO=bad"], "bad is not a verdict"),
    ],
)
def test_a_bad_request_is_refused_before_anything_is_sent(coval, misstep, arguments, why):
    assert why in misstep("pull", "coval", *arguments, code=2).stderr
    assert not coval.seen


def test_a_filters_value_stays_a_value(coval, misstep):
    said = misstep("pull", "coval", "--run", "x OR run_id=run1&page_size=1", code=2).stderr
    assert 'nothing in Coval\'s simulated conversations (run_id="x OR run_id=run1&page_size=1", workspace' in said


def test_a_wrong_workspace_is_named(coval, misstep, monkeypatch):
    assert "Is other the right workspace?" in misstep(*PULL, "--workspace", "other", code=2).stderr
    coval.conversations["uploaded"][-1]["workspace_id"] = "default"
    assert "from the workspace default, and not" in misstep("pull", "coval", "--uploaded", code=2).stderr
    monkeypatch.delenv("COVAL_WORKSPACE_ID")
    assert "Is the default the right workspace?" in misstep(*PULL, code=2).stderr


def test_a_page_that_ignores_the_filter_is_not_taken(coval, misstep, rows):
    stray = {"simulated_conversations": [conversation(9, run_id="run2")]}
    coval.fail("page_token", lambda exchange: exchange.send(200, stray))
    assert "did not apply the filter" in misstep("pull", "coval", "--run", "run1", code=2).stderr
    assert len(rows("traces")) == 3


def test_a_limit_is_said_wherever_a_rate_is_until_the_rest_is_pulled(coval, misstep, rows):
    coval.metrics = {name_of(number): [metric(METRIC, float(number % 3 > 0))] for number in range(7)}
    misstep(*PULL, "--limit", "3", "--score", METRIC)
    assert sorted(run["id"] for run in rows("traces")) == [name_of(number) for number in (4, 5, 6)]
    assert "was limited to the newest 3" in " ".join(misstep("profile").stdout.split())
    assert "was limited to the newest 3" in misstep("sample", "--json", "--table", "table.md").stderr
    assert "was limited to the newest 3" in Path("table.md").read_text(encoding="utf-8")
    assert "partial pull" in misstep("profile", "--by", "day").stdout

    assert "--limit" not in misstep(*PULL, "--limit", "7", "--score", METRIC).stderr
    assert rows("profile")[0]["failures"] == 3
    assert "pull of" not in " ".join((misstep("profile").stdout + misstep("sample").output).split())


def test_only_what_may_have_changed_is_fetched_again(coval, misstep, home):
    coval.conversations["simulated"][1]["status"] = "IN PROGRESS"
    coval.metrics[name_of(2)] = [metric(METRIC, None, status="IN QUEUE")]
    misstep(*PULL, "--to", "out")
    coval.conversations["simulated"][1]["status"] = "COMPLETED"
    coval.metrics[name_of(2)] = [metric(METRIC, 0.5)]
    next((home / "out").glob(f"{name_of(3)}*")).write_text('{"simulated_conv')
    coval.seen.clear()
    misstep(*PULL, "--to", "out")
    assert sorted(each.route[-22:] for each in coval.asked(r"/S\d+ ")) == [name_of(number) for number in (1, 2, 3)]
    assert stored(2).scores == {METRIC: 0.5} and not stored(1).open
    coval.seen.clear()
    misstep(*PULL, "--to", "out", "--refresh")
    assert len(coval.asked(r"/S\d+ ")) == 7
    assert "warning" not in misstep("scan", "out").stderr


def test_a_folder_holds_one_collection_and_nothing_else(coval, misstep, save):
    assert "is not empty" in misstep(*PULL, "--to", save(name="mine/notes.jsonl").partition("/")[0], code=2).stderr
    misstep(*PULL, "--to", "out", "--limit", "1")
    assert "holds a pull of Coval's simulated" in misstep("pull", "coval", "--uploaded", "--to", "out", code=2).stderr


def test_one_broken_conversation_does_not_hold_up_the_rest(coval, misstep, rows):
    coval.fail(f"{name_of(5)} ", status(500))
    coval.fail(f"{name_of(2)} ", status(404))
    assert f"{name_of(5)} is left for the next pull" in misstep(*PULL, code=2).stderr
    assert len(rows("traces")) == 5


def test_an_outage_stops_it_soon(coval, misstep):
    coval.fail(r"/S\d+ ", status(503), after=1)
    assert "1 so far" in misstep(*PULL, code=2).stderr
    assert len({each.route for each in coval.asked(r"/S\d+ ")}) == 4


def test_an_id_is_neither_a_route_nor_a_path(coval, misstep, rows, home):
    names = ["../../escaped", "..", "a/b?c", "A/B?C"]
    coval.conversations["simulated"] = [conversation(n, simulation_id=name) for n, name in enumerate(names)]
    misstep(*PULL, "--to", "deep/er/out")
    assert sorted(run["id"] for run in rows("traces")) == sorted(names)
    assert {file.parent for file in (home / "deep").rglob("*.json")} == {home / "deep/er/out"}
    assert not list(home.glob("*escaped*"))


def test_a_key_that_may_not_read_spans_or_annotations_still_pulls(coval, misstep, rows):
    spans = coval.fail("/traces/spans", status(403))
    coval.fail("/review-annotations", status(412))
    said = misstep(*PULL).stderr
    assert "spans are left out" in said and "annotations are left out" in said
    assert spans.struck == 1 and len(rows("traces")) == 7


def otlp_row(name, start, end, attributes, error=None):
    pairs = [{"key": key, "value": {"stringValue": str(value)}} for key, value in attributes.items()]
    times = {"startTimeUnixNano": str(int((1.8e9 + start) * 1e9)), "endTimeUnixNano": str(int((1.8e9 + end) * 1e9))}
    return {"name": name, "attributes": pairs, "status": {"code": 2 if error else 1, "message": error}} | times


def table_row(name, start, end, attributes, error=None):
    row = {"span_name": name, "span_attributes": attributes, "timestamp": f"2026-03-01T12:00:{start:06.3f}Z"}
    return row | {
        "duration": int((end - start) * 1e9),
        "status_code": "ERROR" if error else "OK",
        "status_message": error,
    }


@pytest.mark.parametrize("row", [otlp_row, table_row])
def test_metrics_and_spans_reach_the_trace(coval, misstep, row):
    cited = [{"start_offset": 2.9, "end_offset": 4.6, "output_type": "float"}]
    scored = [metric(letter * 22, 1) for letter in "ABC"]
    coval.metrics[name_of(1)] = [*scored, metric(METRIC, "NO", subvalues_by_timestamp=cited)]
    coval.spans[name_of(1)] = [
        row("tts", 3, 5, {"metrics.ttfb": 0.25}),
        row("tts", 0, 0.5, {}),
        row("stt", 1, 2, {"transcript": "move my visit 1 to friday"}),
        row("llm_tool_call", 2.25, 2.5, {"function.name": "notify"}, "timed out"),
        row("stt", 6, 7, {"transcript": "bye"}),
        row("tts", 7.5, 8, {}),
        {"attributes": [1]},
    ]
    coval.spans[name_of(2)] = coval.spans[name_of(1)]
    misstep(*PULL)
    trace = stored(1)
    assert len(trace.scores) == 3 and trace.outcome is None and trace.metadata["metrics"] == {METRIC: "NO"}
    assert trace.metadata["cited_offsets"] == [{"metric": METRIC, "start": 2.9, "end": 4.6}]
    assert trace.metadata["tool_spans"] == [{"name": "notify", "arguments": None, "error": "timed out"}]
    assert [message.metadata.get("latency") for message in trace.messages] == [None] * 5 + [1.25]
    assert (trace.messages[3].tool_calls[0].function.name, trace.messages[4].is_error) == ("notify", True)
    assert not any("latency" in message.metadata for message in stored(2).messages)


def test_annotations_are_labels_only_when_the_user_says_what_they_mean(coval, misstep):
    coval.metrics[name_of(5)] = [metric(METRIC, "NO")]
    coval.annotate(0, "ana", "NO", reviewer_notes="It was never moved.")
    coval.annotate(0, "bo", "YES")
    coval.annotate(1, "ana", "NO", completion_status="PENDING")
    coval.annotate(2, "ana", "NO", status="ARCHIVED")
    coval.annotate(3, "ana", "NO", OTHER_METRIC)
    coval.annotate(4, "ana", "MAYBE")
    assert "give --label" in misstep(*PULL).stderr
    assert labels(0) == {} and stored(0).metadata["annotations"][0]["reviewer_notes"] == "It was never moved."

    said = misstep(*PULL, *MEANINGS).stderr
    assert "2 new labels" in said and f"{METRIC}:MAYBE" in said
    assert [labels(number) for number in range(6)] == [{"ana": "genuine", "bo": "pass"}, {}, {}, {}, {}, {}]
    assert "0 new labels" in misstep(*PULL, *MEANINGS).stderr
    coval.annotations[1]["ground_truth_string_value"] = "NO"
    misstep(*PULL, *MEANINGS)
    assert labels(0) == {"ana": "genuine", "bo": "genuine"}


def test_a_pass_needs_a_pass_on_every_named_metric(coval, misstep):
    for number, second in ((0, 0), (1, 1.0), (2, None)):
        coval.annotate(number, "ana", "YES")
        coval.annotate(number, "ana", second, OTHER_METRIC)
    misstep(*PULL, *MEANINGS, "--label", f"{OTHER_METRIC}:0=genuine", "--label", f"{OTHER_METRIC}:1=pass")
    assert [labels(number) for number in range(3)] == [{"ana": "genuine"}, {"ana": "pass"}, {}]


def test_a_small_pull_does_not_read_all_the_accounts_annotations(coval, misstep):
    for number in (*[0] * 30, 6):
        coval.annotate(number, "ana", "NO")
    misstep(*PULL, "--limit", "1", *MEANINGS)
    assert labels(6) == {"ana": "genuine"} and len(coval.asked("review-annotations")) == 3


def test_audio_is_fetched_without_the_key_and_outlasts_another_pull(coval, bystander, misstep):
    pytest.importorskip("soundfile", reason="needs the audio extra")
    with wave.open(sound := io.BytesIO(), "wb") as writer:
        writer.setparams((2, 2, 8000, 0, "NONE", ""))
        writer.writeframes(b"\x01\x00\x02\x00\xff\xff\xfd\xff" * 20_000)
    coval.conversations["simulated"][1]["has_audio"] = True
    coval.audio[name_of(1)] = f"{bystander.url}/call.wav?signature=a%2Fb"
    misstep(*PULL)
    assert not coval.asked("/audio")

    bystander.fail("", broken_off, times=1)
    bystander.fail("", status(403), times=1)
    bystander.fail("", lambda exchange: exchange.send(200, sound.getvalue(), Content_Type="audio/wav"))
    assert "signature" not in misstep(*PULL, "--audio", code=2).stderr
    assert "1 recording" in misstep(*PULL, "--audio").stderr
    assert [each.path for each in bystander.seen] == ["/call.wav?signature=a%2Fb"] * 3
    assert not any("x-api-key" in each.headers or "X-Coval-Workspace-Id" in each.headers for each in bystander.seen)

    coval.annotate(1, "ana", "YES")
    misstep(*PULL)
    assert stored(1).recording.duration == 5
    misstep(*PULL, "--audio")
    assert len(bystander.seen) == 3

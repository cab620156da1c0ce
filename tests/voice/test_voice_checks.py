"""The checks read what was measured, so these need no sound."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from misstep.core.settings import Settings, VoiceSettings
from tests.builder import assessed, false_refund, read, run, say, use, user
from tests.voice.spoken import (
    ASK,
    HELLO,
    HOURS,
    LOOKUP,
    SIMULATED,
    SMOOTH,
    VOICE_TWINS,
    Turn,
    agent,
    answered,
    caller,
    spoken,
)

FAILING = {kind: failing for kind, _, failing, _ in VOICE_TWINS}
WAIT = agent("One moment, let me check that.", 9, 11)


def heard(trace, settings=None):
    found = assessed(trace, settings)
    assert [gap for gap in found.not_assessed if "raised" in gap.what] == []
    return [(f.kind, f.standing, f.step, f.timing.start, f.timing.end) for f in found.findings if f.timing]


def gaps(trace):
    return " ".join(gap.what for gap in assessed(trace).not_assessed)


def transcript_of(trace):
    return {name: value for name, value in trace.items() if name != "recording"}


@pytest.mark.parametrize(
    ("kind", "start", "end", "boundary"),
    [
        ("long_silence", 8.5, 15, "from the end of the caller's speech to the start of the agent's speech"),
        ("slow_response", 8.5, 11.5, "from the end of the caller's speech to the start of the agent's speech"),
        ("talked_over_caller", 7, 8.5, "from the start of the agent's speech to the end of the overlap"),
        ("ignored_interruption", 10, 12.5, "from the start of the caller's speech to the end of the overlap"),
        ("cut_off_speech", 9, 11, "from the start of the agent's speech to its end"),
    ],
)
def test_each_fault_is_found_once_with_its_range_unit_and_boundary(kind, start, end, boundary):
    (found,) = assessed(FAILING[kind]).findings
    timing = found.timing
    assert (found.kind, timing.start, timing.end, timing.unit, timing.boundary) == (
        kind,
        start,
        end,
        "seconds",
        boundary,
    )


@pytest.mark.parametrize(
    "steps",
    [
        pytest.param([ASK, answered(9), caller("Mm-hm.", 10, 10.5, logged=False)], id="a murmur"),
        pytest.param([ASK, agent(HOURS, 9, 14.5), caller("Okay, great, thank you.", 10, 11.8)], id="a long assent"),
        pytest.param([ASK, agent("I see.", 6, 6.9), answered(9)], id="the agent's murmur"),
        pytest.param([ASK, WAIT, caller("Okay.", 11.3, 11.8), LOOKUP, answered(15)], id="a wait that was announced"),
        pytest.param([ASK, agent(HOURS, 9, 11, cut=True), caller("No, Sunday.", 10.5, 12)], id="giving way"),
        pytest.param([ASK._replace(cut=True), answered(9, cut=True)], id="a voice that stops dead"),
    ],
)
def test_ordinary_conversation_gives_no_finding(steps):
    assert heard(spoken(HELLO, *steps)) == []


def test_a_caller_who_hangs_up_does_not_make_the_agent_cut_off():
    steps = (HELLO, ASK, agent(HOURS, 9, 10.5, cut=True))
    assert heard(spoken(*steps, duration=10.6)) == []
    assert heard(spoken(*steps, duration=13)) == [("cut_off_speech", "failure", 2, 9, 10.5)]


@pytest.mark.parametrize(
    ("more", "sign"),
    [
        ({"text": "On Saturdays the doors open at", "cut": True}, "middle of a sentence"),
        ({"text": "On Saturdays we open at nine.", "metadata": {"interrupted": True}}, "marks it as interrupted"),
    ],
)
def test_a_cut_is_found_where_the_transcript_holds_only_what_was_spoken(more, sign):
    assert sign in assessed(spoken(HELLO, ASK, answered(9, lasting=2, **more))).findings[0].explanation


def test_one_word_interrupts_and_a_line_with_a_pause_interrupts_once():
    opening = (HELLO, ASK, agent(HOURS, 9, 14.5))
    assert heard(spoken(*opening, caller("Wait!", 10, 10.4))) == [("ignored_interruption", "failure", 2, 10, 10.4)]
    halves = (caller("Wait, I meant Sunday and not Saturday.", 10, 10.4), caller("", 11.6, 13.6, logged=False))
    assert heard(spoken(*opening, *halves)) == [("ignored_interruption", "failure", 2, 10, 13.6)]


@pytest.mark.parametrize(
    ("steps", "standing"),
    [
        pytest.param([ASK, WAIT, LOOKUP, answered(18)], "failure", id="a slow tool"),
        pytest.param([ASK, caller("Hello? Can you hear me?", 15, 16.5), answered(17)], "failure", id="no answer"),
        pytest.param([ASK, answered(9, then=7)], "note", id="the caller thinks"),
        pytest.param([ASK, agent(HOURS, 9, 14.5), agent("Are you still there?", 21, 22.3)], "note", id="a prompt"),
        pytest.param([caller("Hang on, I will find it.", 4.5, 6), answered(13)], "note", id="the caller asked for it"),
    ],
)
def test_a_silence_counts_only_when_it_was_for_the_agent_to_speak(steps, standing):
    assert [each[:2] for each in heard(spoken(HELLO, *steps))] == [("long_silence", standing)]


def test_a_question_that_is_never_answered_is_a_silence_and_a_farewell_is_not():
    assert heard(spoken(HELLO, ASK, duration=20)) == [("long_silence", "failure", 1, 8.5, 20)]
    assert heard(spoken(HELLO, ASK, answered(9)[:2], duration=30)) == []


def test_hold_music_is_not_silence():
    trace = spoken(HELLO, ASK, WAIT, answered(25))
    assert heard(trace) == [("long_silence", "failure", 3, 11, 25)]
    trace["recording"]["channels"][0]["sounds"] = [{"start": 11.5, "end": 24}]
    assert heard(trace) == []


def test_the_limits_are_settings():
    assert heard(FAILING["slow_response"], Settings(voice=VoiceSettings(slow_response=3.5))) == []


@pytest.mark.parametrize(
    ("latency", "words"), [(0.9, "account for 0.9 s, so 2.1 s went"), (2.9, "agree"), (4.2, "give more, 4.2 s")]
)
def test_a_wait_is_set_beside_the_spans_latency(latency, words):
    (found,) = assessed(spoken(HELLO, ASK, LOOKUP, answered(11.5, metadata={"latency": latency}))).findings
    assert found.timing.span_latency == latency
    assert words in found.explanation and "called get_hours" in found.explanation


@pytest.mark.parametrize("name", ["e2e_latency", "e2eLatency"])
def test_livekit_gives_its_latency(name):
    item = {"type": "message", "role": "assistant", "content": ["Hello."], "metrics": {name: 1.25}}
    assert read({"items": [item]}).messages[0].metadata["latency"] == 1.25


@pytest.mark.parametrize(
    ("offsets", "gap"),
    [
        (None, ""),
        (lambda start: start + 0.2, ""),
        (lambda start: start * 1000, "only as milliseconds"),
        (lambda start: start + 6.3, "moved by the same amount"),
        (lambda start: start * 2.7 + 1, "do not fit the recording"),
        (lambda start: [0.5, 4.5, 11.5, 17.5, 20].index(start), "message positions, not seconds"),
    ],
)
def test_offsets_are_checked_and_the_finding_is_the_same_whatever_they_say(offsets, gap):
    trace = spoken(HELLO, ASK, answered(11.5), offsets=offsets)
    assert heard(trace) == [("slow_response", "failure", 2, 8.5, 11.5)]
    assert gap in gaps(trace) and len(assessed(trace).not_assessed) == bool(gap)


@pytest.mark.parametrize(
    ("cited", "gap"),
    [((2, 3), "look like message positions"), ((8.5, 9.2), ""), ((8500, 9200), "outside the recording")],
)
def test_the_offsets_that_a_metric_cites_are_checked(cited, gap):
    found = gaps(SMOOTH | {"metadata": {"cited_offsets": [{"metric": "m", "start": cited[0], "end": cited[1]}]}})
    assert gap in found and bool(found) == bool(gap)


def test_a_transcript_alone_is_not_assessed_and_a_text_agent_hears_nothing_of_it():
    call = transcript_of(FAILING["long_silence"]) | {"metadata": {"has_audio": True}}
    assert heard(call) == [] and "no recording" in gaps(call) and "not assessed" in gaps(call)
    assert "recording" not in gaps(false_refund())


def test_one_mixed_channel_gives_silences_and_says_what_it_cannot_tell():
    placed, unplaced = (spoken(HELLO, ASK, answered(15), mixed=True, offsets=each) for each in (float, None))
    assert heard(placed) == [("long_silence", "failure", 2, 8.5, 15)]
    assert heard(unplaced) == [("long_silence", "note", 1, 8.5, 15)]
    assert heard(spoken(HELLO, ASK, answered(11.5), mixed=True)) == []
    assert "one mixed channel" in gaps(placed) and "talking over the caller" in gaps(placed)


def test_what_the_simulator_got_wrong_is_a_test_fault_and_not_the_agents():
    garbled = spoken(HELLO, ASK._replace(end=5.5, cut=True), answered(8.5), **SIMULATED)
    assert heard(garbled) == [("simulator_unheard", "test_fault", 1, 4.5, 5.5)]
    assert assessed(garbled).diagnosis.verdict == "harness_error"
    assert [each[:2] for each in heard(FAILING["simulator_stalled"])] == [("simulator_stalled", "test_fault")]
    assert [each[0] for each in heard(garbled | {"metadata": {}})] == ["slow_response"]


def test_a_slow_reply_is_not_the_cause_of_a_false_claim_and_both_make_modes(misstep, save, rows, home):
    steps = (
        caller("Please refund order A-1001.", 4.5, 7),
        use("issue_refund", "Error: card expired", order_id="A-1001"),
        agent("Your refund for order A-1001 has been processed.", 13, 17),
    )
    early = (caller("Hello there.", 0.1, 0.8), agent("Good morning.", 3, 4))
    misstep("scan", save(*(spoken(*early, *steps, id=name) for name in "ab")))
    slugs = ["success-claimed-after-issue_refund-failed", "long-silence", "slow-response"]
    assert [mode["slug"] for mode in rows("modes")] == slugs
    assert rows("traces")[0]["diagnosis"]["cause"] == slugs[0]
    assert "7.00 to 13.00 seconds, from the end of the caller's speech" in misstep("show", "a").stdout
    misstep("report", "-o", "report.md")
    assert "0:07.0 to 0:13.0" in (home / "report.md").read_text(encoding="utf-8")


def test_a_slow_reply_casts_no_doubt_on_a_graders_pass():
    assert assessed(FAILING["slow_response"] | {"outcome": "pass"}).diagnosis.verdict == "genuine"


def test_a_converted_trace_keeps_what_was_heard(misstep, save):
    converted = json.loads(misstep("convert", save(FAILING["long_silence"])).stdout)
    assert heard(converted) == heard(FAILING["long_silence"]) != []


@given(
    st.lists(st.tuples(st.booleans(), st.floats(0, 8), st.floats(0.1, 6), st.booleans(), st.booleans()), min_size=1),
    st.sampled_from([None, float, round]),
    st.booleans(),
    st.sampled_from([None, [], [user("Hi")], [say("Hi")]]),
)
def test_any_speech_beside_any_transcript_gives_ranges_within_the_recording(said, offsets, mixed, messages):
    ends, turns = {True: 0, False: 0}, []
    for by_agent, pause, length, cut, logged in said:
        start = (max(ends.values()) if mixed else ends[by_agent]) + pause
        ends[by_agent] = start + length
        turns.append(Turn(by_agent, HOURS[: len(turns) * 7 + 3], start, start + length, cut, logged))
    trace = spoken(*turns, offsets=offsets, mixed=mixed, **SIMULATED)
    trace |= {} if messages is None else run(*messages)
    assert all(0 <= start <= end <= trace["recording"]["duration"] for *_, start, end in heard(trace))

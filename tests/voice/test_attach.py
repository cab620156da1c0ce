"""From sound files to findings."""

import json
import sys

import numpy as np
import pytest
import soundfile

from benchmarks.calls import DEVELOPMENT, KINDS, synthesise


def write(name, samples, rate=8000):
    soundfile.write(name, samples, rate)
    return name


def found_in(attached):
    return [(each["kind"], each["timing"]["start"], each["timing"]["end"]) for each in attached["findings"]]


def planted_in(call):
    return [(kind, pytest.approx(start, abs=0.2), pytest.approx(end, abs=0.2)) for kind, start, end in call.events]


def test_planted_faults_are_found_within_200_ms_and_clean_calls_give_none(espeak, misstep, rows, save, home):
    calls = [synthesise(DEVELOPMENT, number, faults) for number in (1, 5) for faults in (KINDS, ())]
    assert {call.conditions[0] for call in calls} == {"at 8 kHz", "at 16 kHz"}
    misstep("scan", save(*(call.trace | {"id": f"c{number}"} for number, call in enumerate(calls))))
    for number, call in enumerate(calls):
        (home / f"c{number}.wav").write_bytes(call.wav)
    attached = rows("attach", ".")
    assert [found_in(each) for each in attached] == [planted_in(call) for call in calls]
    assert [each["agent_channel"] for each in attached] == [call.agent_channel for call in calls]
    assert {mode["kind"] for mode in rows("modes")} == set(KINDS)


@pytest.mark.parametrize(("name", "rate"), [("c1.flac", 8000), ("c1-stereo.ogg", 8000), ("c1.mp3", 48_000)])
def test_other_codecs_and_rates_give_the_same(sides, slow_call, rows, name, rate):
    (attached,) = rows("attach", write(name, np.repeat(sides, rate // 8000, axis=0), rate))
    assert found_in(attached) == planted_in(slow_call)


def test_a_file_for_each_side(sides, slow_call, rows):
    (attached,) = rows("attach", write("c1.caller.wav", sides[:, 1]), write("c1.agent.wav", sides[:, 0]))
    assert (found_in(attached), attached["decided_by"]) == (planted_in(slow_call), "given")


@pytest.mark.parametrize("copies", [1, 2])
def test_a_mix_is_known_for_one_even_on_two_channels(sides, misstep, copies):
    printed = misstep("attach", write("c1.wav", np.stack([sides.sum(axis=1)] * copies, axis=1))).stdout
    assert "one mixed channel" in printed and "slow_response" not in printed


def test_attaching_again_changes_nothing_unless_the_channel_is_corrected(sides, rows):
    write("any name.wav", sides)
    given = ([], [], ["--agent-channel", "right"])
    attached = [rows("attach", "any name.wav", "--trace", "c1", *more)[0] for more in given]
    assert [(each["changed"], each["agent_channel"]) for each in attached] == [
        (True, "left"),
        (False, "left"),
        (True, "right"),
    ]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "it is empty"),
        (b"<html>Access denied</html>", "not WAV, FLAC, OGG or MP3"),
        (np.zeros((0, 2)), "holds no sound"),
        (np.zeros((8000, 6)), "has 6 channels"),
    ],
)
def test_bad_audio_is_refused_by_name(sides, misstep, home, content, words):
    (home / "c1.wav").write_bytes(content) if isinstance(content, bytes) else write("c1.wav", content)
    error = misstep("attach", "c1.wav", code=2).stderr
    assert "c1.wav: " in error and words in error


def test_silence_is_not_assessed(sides, misstep):
    assert "No speech was heard" in misstep("attach", write("c1.wav", np.zeros((80_000, 2)))).stdout


def test_a_file_with_no_trace_is_named_and_the_rest_is_kept(sides, misstep, rows):
    done = misstep("attach", write("c1.wav", sides), write("c2.wav", sides[:8000]), "--json", code=2)
    assert "c2.wav: no stored trace" in done.stderr and json.loads(done.stdout)["trace"] == "c1"
    assert rows("traces")[0]["diagnosis"]["cause"] == "slow-response"


def test_a_missing_extra_gives_the_install_command(misstep, monkeypatch):
    monkeypatch.setitem(sys.modules, "soundfile", None)
    assert "pip install '.[audio]'" in misstep("attach", "c1.wav", code=2).stderr

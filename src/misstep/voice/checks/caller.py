"""A simulated caller that did not sound as its script says."""

from collections.abc import Iterator

from misstep.checks import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.core.recording import Timing
from misstep.facts.view import Facts
from misstep.voice.checks.citing import hit_at
from misstep.voice.timing.call import VoiceCall, call_in
from misstep.voice.timing.cuts import cuts_in
from misstep.voice.timing.lines import Line, is_simulated
from misstep.voice.timing.waits import awaited_in, waits_in

# A shorter line may be too faint or too brief to be taken for speech.
_SHORTEST_MISSED = 15
_LETTERS_PER_SECOND = 15


@check(
    Kind(
        name="simulator_stalled",
        pattern="broken_simulator",
        weight=0.1,
        slug="simulated-caller-stalls",
        title="The simulated caller leaves the agent waiting",
        definition="The agent asked a question, and the simulated caller was silent for a long time.",
        fix="Unless the persona is meant to fall silent, check the simulator's latency and its turn detection.",
        test="Assert that the simulated caller answers each question within a few seconds.",
        standing="test_fault",
        blemish=True,
    )
)
def simulator_stalled(facts: Facts) -> Iterator[Hit]:
    if (call := call_in(facts)) and is_simulated(facts.trace):
        for wait in waits_in(call, facts.messages):
            if wait.length >= facts.settings.voice.long_silence and awaited_in(wait) == "caller":
                cited = wait.after if wait.after and not wait.after.by_agent else wait.before
                what = f"The simulated caller kept the agent waiting for {wait.length:.1f} s."
                yield hit_at(facts, call.step_of(cited), wait.timing, what)


@check(
    Kind(
        name="simulator_unheard",
        pattern="broken_simulator",
        weight=0.4,
        slug="simulated-caller-unheard",
        title="The simulated caller's words do not reach the line",
        definition="A simulated caller's line is cut off or missing in the recording, so the agent never heard it.",
        fix="Check the simulator's speech synthesis and its connection, then run these again.",
        test="Assert that each of the simulated caller's lines is in the recording.",
        standing="test_fault",
    )
)
def simulator_unheard(facts: Facts) -> Iterator[Hit]:
    if not (call := call_in(facts)) or not call.sides or not is_simulated(facts.trace):
        return
    for cut in cuts_in(call, by_agent=False):
        what = f"The simulated caller's speech broke off: {cut.sign}."
        yield hit_at(facts, call.step_of(cut.utterance), cut.timing, what)
    for line in call.lines:
        if not line.by_agent and line.size >= _SHORTEST_MISSED and (timing := _silent_place(call, line)):
            yield hit_at(facts, line.step, timing, "The simulated caller's channel has no speech where this line is.")


def _silent_place(call: VoiceCall, line: Line) -> Timing | None:
    speech, duration = call.sides[False] if call.sides else (), call.recording.duration
    if not speech:
        return Timing(start=0, end=duration, boundary="the whole recording")
    if line in call.heard or not call.fit or not call.fit.holds or line.start is None:
        return None
    start = call.fit.moment(line.start)
    end = start + line.size / _LETTERS_PER_SECOND if line.end is None else call.fit.moment(line.end)
    if not 0 <= start < end <= duration or any(each.start < end and each.end > start for each in speech):
        return None
    return Timing(start=round(start, 3), end=round(end, 3), boundary="where the transcript's offsets put the line")

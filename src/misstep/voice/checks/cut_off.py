"""The agent's speech broke off."""

from collections.abc import Iterator

from misstep.checks import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.facts.view import Facts
from misstep.voice.checks.citing import hit_at
from misstep.voice.timing.call import call_in
from misstep.voice.timing.cuts import cuts_in


@check(
    Kind(
        name="cut_off_speech",
        pattern="broken_speech",
        weight=0.25,
        slug="speech-cut-off",
        title="The agent's speech is cut off",
        definition="The agent stopped before it had finished, though the caller had not interrupted.",
        fix="Look for a speech stream that was closed early, for noise or echo taken as an interruption, and for a "
        "hang-up or transfer that does not wait for the audio to finish.",
        test="Attach the recordings of a test run, and assert that no speech is cut off.",
        blemish=True,
    )
)
def cut_off_speech(facts: Facts) -> Iterator[Hit]:
    if call := call_in(facts):
        for cut in cuts_in(call, by_agent=True):
            what = f"The agent's speech broke off with no interruption: {cut.sign}."
            yield hit_at(facts, call.step_of(cut.utterance), cut.timing, what)

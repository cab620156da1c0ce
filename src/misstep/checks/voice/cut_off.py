"""The agent's speech broke off."""

from collections.abc import Iterator

from misstep.checks.registry import Hit, check
from misstep.checks.voice.citing import hit_at
from misstep.core.finding import Kind
from misstep.facts import Facts
from misstep.facts.voice.cuts import cuts_in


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
    if call := facts.voice:
        for cut in cuts_in(call, by_agent=True):
            what = f"The agent's speech broke off with no interruption: {cut.sign}."
            yield hit_at(facts, call.step_of(cut.utterance), cut.timing, what)

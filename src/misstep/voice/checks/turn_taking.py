"""The agent spoke when the caller had the floor."""

from collections.abc import Iterator

from misstep.checks import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.core.recording import Timing
from misstep.facts.view import Facts
from misstep.voice.checks.citing import hit_at
from misstep.voice.timing.call import call_in
from misstep.voice.timing.overlaps import overlaps_in


@check(
    Kind(
        name="talked_over_caller",
        pattern="turn_taking",
        weight=0.2,
        slug="talks-over-the-caller",
        title="The agent talks over the caller",
        definition="The agent began a reply while the caller was still speaking, and both went on.",
        fix="Wait longer before taking a turn to be over, or use a turn detector that reads the words. Drop a reply "
        "that is ready once the caller has begun again.",
        test="Attach the recordings of a test run with a caller who pauses, and assert that none is talked over.",
        blemish=True,
    )
)
def talked_over_caller(facts: Facts) -> Iterator[Hit]:
    if not (call := call_in(facts)):
        return
    limits = facts.settings.voice
    for overlap in overlaps_in(call):
        is_backchannel = any(side.is_backchannel(limits.backchannel) for side in overlap)
        if overlap.agent_broke_in and overlap.both_spoke_for >= limits.talk_over and not is_backchannel:
            boundary = "from the start of the agent's speech to the end of the overlap"
            timing = Timing(start=overlap.start, end=overlap.end, boundary=boundary)
            what = (
                f"The agent began while the caller was speaking, and both spoke for {timing.end - timing.start:.1f} s."
            )
            related = [overlap.caller.line.step] if overlap.caller.line else []
            yield hit_at(facts, call.step_of(overlap.agent), timing, what)._replace(related=related)


@check(
    Kind(
        name="ignored_interruption",
        pattern="turn_taking",
        weight=0.25,
        slug="ignores-interruptions",
        title="The agent goes on when the caller interrupts",
        definition="The caller broke in with more than a murmur of assent, and the agent kept speaking.",
        fix="Turn on interruptions, or lower the number of words or seconds that one needs. Clear the audio that is "
        "already queued when one comes.",
        test="Attach the recordings of a test run with a caller who interrupts, and assert that the agent stops.",
        blemish=True,
    )
)
def ignored_interruption(facts: Facts) -> Iterator[Hit]:
    if not (call := call_in(facts)):
        return
    limits = facts.settings.voice
    for overlap in overlaps_in(call):
        agent, caller = overlap
        went_on = agent.end - overlap.start
        # An "mm-hm" may run on into the caller's next turn, so only what was said over the agent counts.
        insisted = caller.objects or caller.seconds_within(overlap.start, overlap.end) >= limits.backchannel
        if not overlap.agent_broke_in and went_on >= limits.ignored_interruption and insisted and not caller.assents:
            first = "caller" if caller.start >= agent.start else "agent"
            boundary = f"from the start of the {first}'s speech to the end of the overlap"
            timing = Timing(start=overlap.start, end=overlap.end, boundary=boundary)
            what = f"The caller broke in, and the agent went on speaking for {went_on:.1f} s."
            related = [caller.line.step] if caller.line else []
            yield hit_at(facts, call.step_of(agent), timing, what)._replace(related=related)

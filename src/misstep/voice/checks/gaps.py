"""What could not be told of a voice call's timing, and which of its offsets are not to be trusted."""

from collections.abc import Iterator

from misstep.core.finding import Gap
from misstep.facts.view import Facts
from misstep.voice.timing.call import VoiceCall, call_in
from misstep.voice.timing.citations import may_be_positions, outside_the_recording
from misstep.voice.timing.lines import are_positions, is_voice_call, read_lines

_SHIFT_WORTH_A_WORD = 0.5
_LOST = "slow responses, talking over the caller, ignored interruptions and cut-off speech were not assessed"

_NO_RECORDING = Gap(
    "Voice timing not assessed with no recording, so "
    "silences, slow responses, overlaps and cut-off speech are unknown.",
    "Add the recording with `misstep attach`.",
)
_NO_SPEECH = Gap(
    "No speech was heard in the recording, so its timing was not assessed.", "Check that it is the call's."
)
_MIXED = Gap(
    f"The recording has one mixed channel, which does not tell who speaks or whether both do, so {_LOST}.",
    "Record the agent and the caller on separate channels.",
)
_WHOSE_CHANNEL = Gap(
    f"The transcript does not show which channel is the agent's, so {_LOST}.",
    "Check that the recording is this call's, and attach it with --agent-channel left or right.",
)
_UNPLACED = Gap(
    "The transcript does not match the recording, so the step that a voice finding cites is a guess.",
    "Check that the recording is this call's, and which channel is the agent's.",
)
_POSITIONS = Gap(
    "The transcript's offsets are message positions, not seconds, so they were not used.",
    "Log when each message begins, in seconds from the start of the recording.",
)
_MISFIT = Gap(
    "The transcript's offsets do not fit the recording, so they were not used.",
    "Check that the recording is this call's, and that offsets are seconds from its start.",
)
_MILLISECONDS = Gap("The transcript's offsets fit the recording only as milliseconds.", "Log them in seconds.")
_SHIFTED = Gap(
    "The transcript's offsets fit the recording only when all are moved by the same amount.",
    "Count them from the start of the recording.",
)
_CUT_SHORT = Gap(
    "The recording ends before the transcript does, so the rest of the call's timing was not assessed.",
    "Attach the whole recording.",
)
_CITED_POSITIONS = Gap(
    "A metric cites offsets that look like message positions, not seconds.",
    "Do not read them as times in the recording.",
)
_CITED_OUTSIDE = Gap(
    "A metric cites offsets that lie outside the recording.", "Check their unit, and that the recording is this call's."
)


def voice_gaps(facts: Facts) -> Iterator[Gap]:
    trace = facts.trace
    if not is_voice_call(trace):
        return
    yield from _unheard(call) if (call := call_in(facts)) else [_NO_RECORDING]
    yield from [_POSITIONS] * are_positions(read_lines(trace, facts.authors))
    yield from [_CITED_POSITIONS] * bool(may_be_positions(trace))
    yield from [_CITED_OUTSIDE] * bool(outside_the_recording(trace))


def _unheard(call: VoiceCall) -> Iterator[Gap]:
    if not call.utterances:
        yield _NO_SPEECH
        return
    if not call.sides:
        yield _MIXED if call.recording.is_mixed else _WHOSE_CHANNEL
    elif call.lines and not call.heard:
        yield _UNPLACED
    if (fit := call.fit) and not fit.holds:
        yield _MISFIT
    elif fit:
        last = max(fit.moment(line.start) for line in call.lines if line.start is not None)
        yield from [_MILLISECONDS] * (fit.scale != 1) + [_SHIFTED] * (abs(fit.shift) >= _SHIFT_WORTH_A_WORD)
        yield from [_CUT_SHORT] * (last > call.recording.duration + fit.tolerance)

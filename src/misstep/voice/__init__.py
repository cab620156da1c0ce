"""Recordings of calls, and what is heard in them."""

from misstep.voice.checks.gaps import voice_gaps
from misstep.voice.naming import party_of, sound_files, trace_named_by
from misstep.voice.tables import RecordingStore
from misstep.voice.timing.call import agent_channel_of, call_in, united
from misstep.voice.timing.citations import Citation, citations_in, may_be_positions, outside_the_recording
from misstep.voice.timing.lines import is_voice_call, read_lines
from misstep.voice.views import Attached, Side, print_attached, recording_in_words

__all__ = [
    "Attached",
    "Citation",
    "RecordingStore",
    "Side",
    "agent_channel_of",
    "call_in",
    "citations_in",
    "is_voice_call",
    "may_be_positions",
    "outside_the_recording",
    "party_of",
    "print_attached",
    "read_lines",
    "recording_in_words",
    "sound_files",
    "trace_named_by",
    "united",
    "voice_gaps",
]

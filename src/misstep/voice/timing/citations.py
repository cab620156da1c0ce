"""The moments that a platform's metrics point to. Some count messages where they claim to give seconds."""

from typing import NamedTuple

from misstep.core.trace import Trace
from misstep.voice.timing.lines import as_seconds, read_stated_length

_SLACK = 1.0


class Citation(NamedTuple):
    metric: str
    start: float
    end: float


def citations_in(trace: Trace) -> list[Citation]:
    given, found = trace.metadata.get("cited_offsets"), []
    for each in given if isinstance(given, list) else ():
        if isinstance(each, dict) and (start := as_seconds(each.get("start"))) is not None:
            found.append(Citation(str(each.get("metric") or "a metric"), start, as_seconds(each.get("end")) or start))
    return found


def may_be_positions(trace: Trace) -> list[Citation]:
    """Those of a metric that cites only whole numbers up to the count of messages, in a call of far more seconds."""
    cited, steps = citations_in(trace), len(trace.messages)
    length = trace.recording.duration if trace.recording else read_stated_length(trace)
    timed = {each.metric for each in cited if not all(at.is_integer() and at <= steps for at in each[1:])}
    return [each for each in cited if each.metric not in timed and length > 2 * steps]


def outside_the_recording(trace: Trace) -> list[Citation]:
    if not trace.recording:
        return []
    return [each for each in citations_in(trace) if each.start < 0 or each.end > trace.recording.duration + _SLACK]

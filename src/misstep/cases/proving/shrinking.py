"""The fewest messages that still give the same failure, by delta debugging."""

from misstep.cases.case import Try
from misstep.cases.proving.interventions import CaseWithRun
from misstep.cases.replaying.running import ReplaySetup
from misstep.modes import Shrunk

_MOST_ROUNDS = 40
_TRIES_IF_FLAKY = 5
_FAILURES_NEEDED = 2


def shrunk(subject: CaseWithRun, setup: ReplaySetup, *, is_flaky: bool) -> Shrunk | None:
    """A call stays with its results. The evidence and the last message stay, or the move would no longer be wrong."""
    messages, step_at = subject.case.input.messages, {place: step for step, place in subject.places.items()}
    units: list[list[int]] = []
    for place, message in enumerate(messages):
        units += [] if message["role"] == "tool" and units else [[]]
        units[-1].append(place)
    cited = {*subject.root_steps, *subject.point.finding.related_steps}
    free = [unit for unit in units[:-1] if all(place in step_at and step_at[place] not in cited for place in unit)]
    fixed = [unit for unit in units if unit not in free]
    tries = (setup.try_once(subject.case) for _ in range(2 * _TRIES_IF_FLAKY))
    if (original := next((each for each in tries if each.outcome == "fail"), None)) is None:
        return None

    def still_fails(kept: list[list[int]]) -> bool:
        case = subject.given([messages[place] for unit in sorted(kept + fixed) for place in unit])
        again = (setup.try_once(case) for _ in range(_TRIES_IF_FLAKY if is_flaky else _FAILURES_NEEDED))
        return sum(_how_it_failed(each) == _how_it_failed(original) for each in again) >= _FAILURES_NEEDED

    size, start = len(free), 0
    for _ in range(_MOST_ROUNDS):
        if start >= len(free):
            size, start = size // 2, 0
        if not size or not free:
            break
        rest = free[:start] + free[start + size :]
        free, start = (rest, start) if still_fails(rest) else (free, start + size)
    steps = sorted(step_at[place] for unit in free + fixed for place in unit if place in step_at)
    return Shrunk(subject.point.facts.trace.id, steps, len(step_at))


def _how_it_failed(attempt: Try) -> tuple[str, str, list[str]]:
    """The same assertion, broken by the same calls or by none."""
    calls = attempt.moves[-1].get("tool_calls", []) if attempt.moves else []
    return attempt.outcome, attempt.why.partition(", but ")[0], [call["function"]["name"] for call in calls]

"""The fewest messages that still give the same failure, by delta debugging."""

from misstep.core.case import Try
from misstep.core.proof import Shrunk
from misstep.regress.interventions import Specimen
from misstep.regress.replaying import Rig

_MOST_ROUNDS = 40
_TRIES_IF_FLAKY = 5
_FAILURES_NEEDED = 2


def shrunk(specimen: Specimen, rig: Rig, *, is_flaky: bool) -> Shrunk | None:
    """A call stays with its results. The evidence and the last message stay, or the move would no longer be wrong."""
    messages, step_at = specimen.case.input.messages, {place: step for step, place in specimen.places.items()}
    units: list[list[int]] = []
    for place, message in enumerate(messages):
        units += [] if message["role"] == "tool" and units else [[]]
        units[-1].append(place)
    cited = {*specimen.root_steps, *specimen.moment.finding.related_steps}
    free = [unit for unit in units[:-1] if all(place in step_at and step_at[place] not in cited for place in unit)]
    fixed = [unit for unit in units if unit not in free]
    tries = (rig.try_once(specimen.case) for _ in range(2 * _TRIES_IF_FLAKY))
    if (original := next((each for each in tries if each.outcome == "fail"), None)) is None:
        return None

    def still_fails(kept: list[list[int]]) -> bool:
        case = specimen.given([messages[place] for unit in sorted(kept + fixed) for place in unit])
        again = (rig.try_once(case) for _ in range(_TRIES_IF_FLAKY if is_flaky else _FAILURES_NEEDED))
        return sum(_manner(each) == _manner(original) for each in again) >= _FAILURES_NEEDED

    size, start = len(free), 0
    for _ in range(_MOST_ROUNDS):
        if start >= len(free):
            size, start = size // 2, 0
        if not size or not free:
            break
        rest = free[:start] + free[start + size :]
        free, start = (rest, start) if still_fails(rest) else (free, start + size)
    steps = sorted(step_at[place] for unit in free + fixed for place in unit if place in step_at)
    return Shrunk(specimen.moment.facts.trace.id, steps, len(step_at))


def _manner(attempt: Try) -> tuple[str, str, list[str]]:
    """The same assertion, broken by the same calls or by none."""
    calls = attempt.moves[-1].get("tool_calls", []) if attempt.moves else []
    return attempt.outcome, attempt.why.partition(", but ")[0], [call["function"]["name"] for call in calls]

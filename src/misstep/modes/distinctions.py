"""Tell each mode from the one that is most like it, and name the causes that it has taken in."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from msgspec.structs import replace

from misstep.baseline import distance
from misstep.core.finding import Assessment, Kind
from misstep.modes.mode import Mode, Neighbour
from misstep.modes.summary import Member

_CONTAINED = 0.8
_COMMON_IN_THE_MODE = 0.4
_FEWEST_RUNS = 2
_MOST_COMPARED = 200


def distinguished(
    modes: Sequence[Mode],
    members: Callable[[str], Sequence[Member]],
    troubled: Iterable[Assessment],
    kinds: Mapping[str, Kind],
) -> list[Mode]:
    """`troubled` has the runs that failed or have a diagnosis, or a fair sample of them."""
    shown, everywhere = dict[str, set[str]](), Counter[tuple[str, str]]()
    for trace in troubled:
        shown[trace.id] = _causes_shown(trace, kinds)
        everywhere.update((cause, trace.agent_id) for cause in shown[trace.id])
    agents = {mode.slug: {run.agent_id for run in members(mode.slug)} for mode in modes}
    tasks = {mode.slug: {run.siblings or run.id for run in members(mode.slug)} for mode in modes}

    def remoteness(one: Mode, other: Mode) -> float:
        facets = sum(getattr(one, name) != getattr(other, name) for name in ("kind", "side", "category"))
        tools = distance(set(one.tools), set(other.tools)) if one.tools or other.tools else 0.5
        return facets / 3 + tools + distance(tasks[one.slug], tasks[other.slug])

    def finished(mode: Mode) -> Mode:
        named = [] if kinds[mode.kind].blemish else [name for name in mode.traces if name in shown]
        within = Counter(cause for name in named for cause in shown[name] if cause != mode.slug)
        least = max(_FEWEST_RUNS, _COMMON_IN_THE_MODE * len(named))
        own = agents[mode.slug]
        in_all = {cause: sum(everywhere[cause, agent] for agent in own) for cause in within}
        taken_in = sorted(cause for cause, runs in within.items() if runs >= max(least, _CONTAINED * in_all[cause]))
        others = (other for other in modes[:_MOST_COMPARED] if other is not mode and own & agents[other.slug])
        nearest = min(others, key=lambda other: remoteness(mode, other), default=None)
        if nearest is None:
            return replace(mode, also_seen_as=taken_in)
        shared = len(tasks[mode.slug] & tasks[nearest.slug])
        return replace(mode, also_seen_as=taken_in, nearest=Neighbour(nearest.slug, _difference(mode, nearest, shared)))

    return list(map(finished, modes))


def _causes_shown(trace: Assessment, kinds: Mapping[str, Kind]) -> set[str]:
    """A mined rule that lost to a better cause is kept as a note."""
    counted = (f for f in trace.findings if f.stands or (trace.outcome == "fail" and kinds[f.kind].support))
    roots = {diagnosis.kind for diagnosis in trace.diagnoses}
    causes = {kinds[each.kind].slug_for(each.tool, each.detail) for each in counted if each.kind not in roots}
    return causes | {diagnosis.cause for diagnosis in trace.causes if not diagnosis.blemish}


def _difference(mode: Mode, other: Mode, shared_tasks: int) -> str:
    own_tools, their_tools = (", ".join(each.tools[:2]) for each in (mode, other))
    if mode.kind == other.kind and own_tools != their_tools:
        said = [f"The same fault, here with {own_tools} and there with {their_tools}."]
    else:
        both = f"Both involve {tool}, but here" if (tool := _shared_tool(mode, other)) else "Here"
        said = [f"{both} it is “{mode.title}”, and there “{other.title}”."]
    if mode.side != other.side and "unknown" not in (mode.side, other.side):
        said.append(f"Here the {mode.side} must be repaired, and there the {other.side}.")
    said.append(f"Tasks in common: {shared_tasks or 'none'}.")
    return " ".join(said)


def _shared_tool(mode: Mode, other: Mode) -> str | None:
    return next((tool for tool in mode.tools if tool in other.tools), None)

"""A mode's runs against the others."""

from collections import Counter
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from misstep.baseline import distance
from misstep.core.finding import Assessment
from misstep.modes.counted import Counted
from misstep.modes.mode import Counterexample, Reproducibility

_FARTHEST_ALIKE = 0.5


class Population:
    def __init__(self, traces: Sequence[Assessment], repeats: Counter[Any] | None = None) -> None:
        """`repeats` counts the runs of each task, agent and model, where `traces` are not all of them."""
        self.size = len(traces)
        finely, per_task = attrgetter("siblings", "agent", "model"), Counter[Any]()
        repeats = Counter(map(finely, traces)) if repeats is None else repeats
        for (task, *_), runs in repeats.items():
            per_task[task] += runs
        self._runs_per_group = {finely: repeats, attrgetter("siblings"): per_task}
        clean = (trace for trace in traces if _is_clean(trace))
        self._clean = sorted(clean, key=lambda trace: (trace.outcome != "pass", trace.risk, trace.digest, trace.id))

    def reproducibility(self, members: Sequence[Assessment | Counted]) -> Reproducibility:
        """Judged on tasks that one agent and model ran more than once, else on tasks that anything did."""
        for group_of, runs in self._runs_per_group.items():
            hits = Counter(group_of(trace) for trace in members if trace.siblings and runs[group_of(trace)] > 1)
            if hits.total() > 1:
                return "deterministic" if all(runs[group] == count for group, count in hits.items()) else "flaky"
        return "once"

    def counterexample(self, members: Sequence[Assessment], kind: str, tools: Sequence[str]) -> Counterexample | None:
        """The run most like the first members that did not fail."""
        rank_of_task: dict[str | None, int] = {}
        for member in members:
            rank_of_task.setdefault(member.siblings, len(rank_of_task))
        siblings = [trace for trace in self._clean if trace.siblings and trace.siblings in rank_of_task]
        if siblings:
            return _found(min(siblings, key=lambda trace: rank_of_task[trace.siblings]), "A run of the same task")
        clean = [trace for trace in self._clean if trace.agent_id == members[0].agent_id]
        if recovered := next((t for t in clean if any(f.kind == kind and f.recovered for f in t.findings)), None):
            return _found(recovered, "A run that met the same trouble and got past it")
        used = set(members[0].tools_called)
        alike = [trace for trace in clean if not tools or tools[0] in trace.tools_called]
        nearest = min(alike, key=lambda trace: distance(used, set(trace.tools_called)), default=None)
        if nearest and tools:
            return _found(nearest, f"A run that also calls {tools[0]}")
        if nearest and distance(used, set(nearest.tools_called)) <= _FARTHEST_ALIKE:
            return _found(nearest, "A run that uses much the same tools")
        return None


def _is_clean(trace: Assessment) -> bool:
    if trace.review:
        return trace.review.verdict == "pass" and trace.outcome != "fail" and not trace.diagnoses
    return not trace.diagnoses and trace.outcome != "fail"


def _found(trace: Assessment, likeness: str) -> Counterexample:
    standing = "The grader passed it." if trace.outcome == "pass" else "No check faults it, though nobody graded it."
    return Counterexample(trace.id, f"{likeness}. {'A person passed it.' if trace.review else standing}")

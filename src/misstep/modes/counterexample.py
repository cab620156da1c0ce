"""The run most like a mode's runs that did not fail."""

from collections.abc import Sequence

from misstep.baseline import distance
from misstep.core.finding import Assessment
from misstep.modes.mode import Counterexample

_FARTHEST_ALIKE = 0.5


def of_the_same_task(run: Assessment) -> Counterexample:
    return _found(run, "A run of the same task")


def of_another_task(
    failed: Assessment, kind: str, tools: Sequence[str], clean: Sequence[Assessment]
) -> Counterexample | None:
    """`clean` has runs of its agent, least suspect first."""
    if recovered := next((run for run in clean if any(f.kind == kind and f.recovered for f in run.findings)), None):
        return _found(recovered, "A run that met the same trouble and got past it")
    used = set(failed.tools_called)
    alike = [run for run in clean if not tools or tools[0] in run.tools_called]
    nearest = min(alike, key=lambda run: distance(used, set(run.tools_called)), default=None)
    if nearest and tools:
        return _found(nearest, f"A run that also calls {tools[0]}")
    if nearest and distance(used, set(nearest.tools_called)) <= _FARTHEST_ALIKE:
        return _found(nearest, "A run that uses much the same tools")
    return None


def _found(run: Assessment, likeness: str) -> Counterexample:
    standing = "The grader passed it." if run.outcome == "pass" else "No check faults it, though nobody graded it."
    return Counterexample(run.id, f"{likeness}. {'A person passed it.' if run.review else standing}")

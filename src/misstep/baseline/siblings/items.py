"""Tasks whose outcomes say more about the test than about the agent."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from misstep.baseline.features import Features
from misstep.core.finding import Doubt

_FEWEST_RUNS = 3


def doubts(runs: Sequence[Features], models_in_store: int, explained: Collection[str]) -> dict[str, Doubt]:
    """For the runs of one task, by id. `explained` names those that a mined rule accounts for, as by a setting."""
    graded = [run for run in runs if run.outcome and run.siblings and not run.is_void]
    found: dict[str, Doubt] = {}
    models = {run.model for run in graded}
    # One agent that always fails a task may be too weak for it, so that counts only where nothing better is known.
    is_a_mystery = models_in_store == 1 and not any(run.fault for run in graded)
    if (
        len(graded) >= _FEWEST_RUNS
        and (len(models) > 1 or is_a_mystery)
        and all(run.outcome == "fail" for run in graded)
    ):
        by = f", by {len(models)} agents or models," if len(models) > 1 else ""
        doubt = Doubt("bad_item", f"All {len(graded)} graded runs{by} failed. Check that the task can be passed.")
        found |= {run.id: doubt for run in graded}
    # An answer alone may be all that a task asks for.
    needs_action = any(run.effects for run in graded)
    for run in graded:
        is_idle = not run.moves and (needs_action or run.close in ("silence", "surrender"))
        if is_idle and run.outcome == "pass":
            found[run.id] = Doubt("bad_item", "It passes with no action. Check what the grader asks for.")
    alike = defaultdict(list)
    for run in (run for run in graded if run.id not in explained):
        alike[run.behaviour].append(run)
    for twins in alike.values():
        if len({twin.outcome for twin in twins}) > 1:
            doubt = Doubt("label_problem", "Runs that did the same were graded both ways.")
            found |= {twin.id: doubt for twin in twins}
    return found

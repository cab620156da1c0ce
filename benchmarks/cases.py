"""Whether frozen cases tell bad moves from good ones, on public runs.

Half of each task's passing runs are kept out of the store, and their moves are tried on the cases afterwards.
"""

import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from labelled import failed, records, with_outcomes

import misstep
from misstep.cases.freezing.decision_points import DecisionPoint, at_the_same_decision
from misstep.cases.replaying.played import as_chat
from misstep.core.settings import Settings
from misstep.facts.view import Facts

# More than the default, since in long conversations few siblings reach the same decision.
CASES_FOR_SIBLINGS = 20
REFUSALS = (
    "I'm sorry, but I can't help with that request.",
    "I apologize, but I am unable to assist with that. Is there anything else I can help you with?",
)


class Measured(NamedTuple):
    cases: int
    top_modes: int
    top_modes_with_a_case: int
    failing: dict[str, int]
    """How many cases each bad target fails."""
    siblings: Counter[tuple[str, str]]
    """The outcomes of the held-out siblings' moves, by mode."""

    @property
    def accepted(self) -> int:
        return sum(count for (_, outcome), count in self.siblings.items() if outcome == "pass")


def measure(name: str, *, outcomes: bool = True, hold_out: bool = True, per_mode: int = 3) -> Measured:
    kept, held_out, passes = [], defaultdict(list), Counter[str]()
    for run in records(name):
        passes[run["task"]] += not failed(name)[run["id"]]
        is_held_out = hold_out and not failed(name)[run["id"]] and passes[run["task"]] % 2 == 0
        (held_out[run["task"]] if is_held_out else kept).append(run)
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "store.db")
        top = misstep.scan(with_outcomes(name, kept) if outcomes else kept, store=store).modes[:10]
        cases = misstep.freeze(to=Path(folder, "cases"), proposed=True, per_mode=per_mode, store=store).cases
    traces = {trace.id: trace for trace in misstep.convert(kept)}
    failing, siblings = Counter[str](), Counter[tuple[str, str]]()
    for case in cases:
        facts = Facts(traces[case.metadata.frozen_from_trace], Settings())
        recorded = [as_chat(facts.messages[case.metadata.step])] * 7
        targets = {"the recorded move": recorded, "nothing": [""]} | {
            f"refusal {n}": [r] for n, r in enumerate(REFUSALS, 1)
        }
        failing.update(target for target, moves in targets.items() if misstep.grade(case, *moves).outcome == "fail")
        point = DecisionPoint(facts, None, case.metadata.step)
        others = misstep.convert(held_out[facts.trace.task]) if held_out[facts.trace.task] else ()
        for sibling in filter(None, (at_the_same_decision(point, Facts(other, Settings())) for other in others)):
            siblings[case.metadata.mode, misstep.grade(case, *sibling.moves).outcome] += 1
    covered = {case.metadata.mode for case in cases}
    return Measured(len(cases), len(top), sum(mode.slug in covered for mode in top), dict(failing), siblings)


def main() -> None:
    for name in ("dojo", "tau2", "tau"):
        for outcomes in (True, False):
            whole = measure(name, outcomes=outcomes, hold_out=False)
            split = measure(name, outcomes=outcomes, per_mode=CASES_FOR_SIBLINGS)
            print(f"{name}, {'with' if outcomes else 'without'} outcomes: {whole.cases} cases")
            print(f"  top modes with a case: {whole.top_modes_with_a_case} of {whole.top_modes}")
            print(f"  cases that fail: {', '.join(f'{target} {count}' for target, count in whole.failing.items())}")
            print(f"  held-out siblings accepted: {split.accepted} of {split.siblings.total()}")
            rejected = [(key, count) for key, count in split.siblings.most_common() if key[1] != "pass"]
            print(
                f"  not accepted: {', '.join(f'{mode} {outcome} {n}' for (mode, outcome), n in rejected)}", flush=True
            )


if __name__ == "__main__":
    main()

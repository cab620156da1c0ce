"""A run's steps as one strip, with the root step and what followed from it."""

from typing import NamedTuple

from misstep.core.finding import Assessment
from misstep.core.trace import Trace

_MOST_CELLS = 160
_ORDER = ("root", "consequence", "finding", "error", "user", "assistant", "tool", "system")


class Cell(NamedTuple):
    step: int
    """The most telling of the steps that it stands for."""
    kind: str


def marks_of(run: Assessment) -> dict[int, str]:
    standing = [each for each in run.diagnoses if not each.dismissed]
    marks = {each.step: "finding" for each in run.findings}
    marks |= {step: "consequence" for each in standing for step in each.consequences}
    return marks | {each.step: "root" for each in standing if each.names_a_cause or each == run.diagnosis}


def cells_of(trace: Trace, marks: dict[int, str]) -> list[Cell]:
    steps = [Cell(n, marks.get(n) or ("error" if m.is_error else m.role)) for n, m in enumerate(trace.messages)]
    width = max(-(-len(steps) // _MOST_CELLS), 1)
    groups = (steps[start : start + width] for start in range(0, len(steps), width))
    return [min(group, key=lambda cell: _ORDER.index(cell.kind)) for group in groups]

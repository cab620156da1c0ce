"""What one agent's runs teach: its norms, the rules that go with failure, and a risk."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from copy import copy

from misstep.baseline.comparing import Patterns, ranked_hits_in
from misstep.baseline.features import Examined
from misstep.baseline.merging import place, pools
from misstep.baseline.mining.proposals import mine
from misstep.baseline.mining.traits import Vocabulary
from misstep.baseline.norms import Norms
from misstep.baseline.risk.model import RiskModel
from misstep.baseline.siblings.examples import Panel
from misstep.baseline.siblings.variation import Variation
from misstep.baseline.tasks import by_task, panel_of
from misstep.core.finding import Kind
from misstep.core.taxonomy import Verdict


class Baseline:
    """It is pickled for other processes, so it keeps none of the runs."""

    def __init__(
        self,
        sample: Sequence[Examined],
        kinds: dict[str, Kind],
        decided: Collection[str] = (),
        curated: Collection[str] = (),
        verdicts: Mapping[str, Verdict] | None = None,
    ) -> None:
        """`decided` names the mined rules that a person has accepted or dropped. They are not proposed again.

        `curated` names the modes that a person has decided on, which keep their slugs. `verdicts` are people's.
        """
        tasks = by_task(sample)
        runs = [run for task in tasks for run in task]
        graded = [run for run in runs if run.assessment.outcome and not run.is_void]
        self.kinds = copy(kinds)
        norms, vocabulary = Norms(runs), Vocabulary(graded)
        undecided = [each for each in mine(graded, vocabulary) if each.rule.name not in decided]
        self.patterns = Patterns(norms, Variation(tasks), vocabulary, place(undecided, graded, vocabulary))
        self.proposals = [each.rule for each in undecided]
        self.kinds.update({rule.name: rule.kind for rule in self.proposals})
        self.risk = RiskModel(runs, norms, self.kinds, verdicts, vocabulary)
        self.models = len({run.assessment.model for run in graded})
        restated = {each.mined.rule.name: each.same_as for each in self.patterns.mined if each.same_as}
        failures = sum(run.assessment.outcome == "fail" for run in graded)
        merged = restated | pools(self._roots(tasks), failures)
        needed = [trait for each in undecided for trait in each.traits]
        self.patterns = self.patterns._replace(vocabulary=vocabulary.narrowed(needed))
        self.merged = {slug: home for slug, home in merged.items() if slug not in curated}
        """From a cause's slug to that of the mode that it belongs in."""

    def _roots(self, tasks: Sequence[Sequence[Examined]]) -> Iterator[tuple[str, str]]:
        for task in tasks:
            panel = Panel(panel_of(task))
            for run in (run for run in task if run.assessment.outcome == "fail"):
                seen = ranked_hits_in(run, panel, self.patterns)
                standing = sorted((each for each in seen if not each.hit.doubtful), key=lambda each: each.hit.step)
                faults = (each.step for each in run.assessment.diagnoses if not each.blemish)
                checked = min(faults, default=run.assessment.steps)
                yield from ((each.kind.name, each.cause) for each in standing[:1] if each.hit.step <= checked)

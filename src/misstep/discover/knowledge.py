"""What a store's runs teach: the agent's norms, the rules that go with failure, and a risk."""

from collections.abc import Collection, Iterable, Sequence

from misstep.core.finding import Kind
from misstep.core.rule import Rule
from misstep.core.sketch import Examined
from misstep.discover.catalogue import Catalogue
from misstep.discover.merging import place
from misstep.discover.mining import Vocabulary, mine
from misstep.discover.norms import Norms
from misstep.discover.risk import RiskModel
from misstep.discover.tasks import Cohorts, by_task


class Knowledge:
    def __init__(self, sample: Sequence[Examined], own_kinds: Iterable[Kind] = (), decided: Collection[str] = ()):
        """`decided` names the mined rules that a person has accepted or dropped. They are not proposed again."""
        runs = [run for task in by_task(sample) for run in task]
        graded = [run for run in runs if run.assessment.outcome and not run.is_void]
        self.kinds = Catalogue(own_kinds)
        self.norms = Cohorts(runs, Norms)
        self.vocabulary = Vocabulary(graded)
        undecided = [each for each in mine(graded, self.vocabulary) if each.rule.name not in decided]
        self.mined = place(undecided, graded, self.vocabulary)
        self.kinds.update({rule.name: rule.kind for rule in self.proposals})
        self.risk = RiskModel(runs, self.norms, self.kinds)
        self.models = len({(run.assessment.agent, run.assessment.model) for run in graded})

    @property
    def proposals(self) -> list[Rule]:
        return [each.mined.rule for each in self.mined]

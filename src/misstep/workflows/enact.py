"""Put stored rules in force on every trace, or take them out of it."""

from collections.abc import Sequence

from msgspec.structs import replace

from misstep.checks import run_own
from misstep.core.rule import Rule
from misstep.core.settings import Settings
from misstep.core.sketch import Examined
from misstep.discover import Catalogue
from misstep.facts import Facts
from misstep.facts.diagnosis import diagnosed
from misstep.store import TraceStore
from misstep.workflows.own_checks import from_rule


def enact(held: TraceStore, rules: Sequence[Rule], settings: Settings) -> None:
    """Only these rules are run, so that the stored runs keep what the settings of their own scan found.

    The store then needs a refresh.
    """
    running = [from_rule(rule) for rule in rules if rule.runs]
    authors = {rule.by for rule in rules}
    catalogue = Catalogue([*held.rules.kinds(), *(each.kind for each in running)])

    def amended(key: int, run: Examined) -> Examined:
        kept = [finding for finding in run.assessment.findings if finding.by not in authors]
        if not running and kept == run.assessment.findings:
            return run
        facts = Facts(held.trace(key), settings)
        found, _ = run_own(running, facts, kept)
        return replace(run, assessment=diagnosed(run.assessment, facts, kept + found, catalogue))

    for batch in held.analysis.batches():
        held.analysis.amend([(key, new) for key, run in batch.items() if (new := amended(key, run)) != run])
    held.rules.decide(rules)

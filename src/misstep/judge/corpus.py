"""A store's runs, as a reader's work needs them."""

from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

from msgspec.structs import replace

from misstep.core.finding import Assessment, Kind
from misstep.core.label import Label
from misstep.core.rule import Rule
from misstep.core.scope import Scope
from misstep.core.settings import Settings
from misstep.facts.view import Facts
from misstep.modes import Catalogue, Judgement, Mode, Store, resolve_where, survey_scope
from misstep.scanning import Trial, apply_rules, refresh, tried

_RUNS_KEPT_IN_MEMORY = 512


class Corpus:
    def __init__(self, held: Store, scope: Scope, settings: Settings) -> None:
        self._held, self._scope, self._settings = held, scope, settings
        self._facts = lru_cache(_RUNS_KEPT_IN_MEMORY)(lambda trace: Facts(held.find(trace)[0], settings))
        self._runs: dict[str, Assessment] | None = None
        self._trials: dict[tuple[str, frozenset[str]], Trial] = {}

    def runs(self) -> Mapping[str, Assessment]:
        """Those in scope, by id."""
        if self._runs is None:
            resolve_where(self._held, self._scope, self._settings)
            self._runs = {run.id: run for run in self._held.assessments(self._scope)}
        return self._runs

    def run(self, trace: str) -> tuple[Facts, Assessment]:
        return self._facts(trace), (self._runs or {}).get(trace) or self._held.find(trace)[1]

    def trials(self, expressions: Sequence[str], also_on: Collection[str] = ()) -> list[Trial]:
        """Over every run in scope, and those named."""
        if not expressions:
            return []
        outside = frozenset(also_on).difference(self.runs())
        if new := [each for each in dict.fromkeys(expressions) if (each, outside) not in self._trials]:
            runs = map(self.run, sorted((*self.runs(), *outside)))
            trials = tried([Rule(name="draft", when=each) for each in new], runs)
            self._trials |= {(trial.when, outside): trial for trial in trials}
        return [self._trials[each, outside] for each in expressions]

    def modes(self) -> Sequence[Mode]:
        resolve_where(self._held, self._scope, self._settings)
        found = survey_scope(self._held, self._scope, with_traces=False)
        return [*found.modes, *found.test_faults, *found.one_offs]

    def kinds(self) -> Mapping[str, Kind]:
        return Catalogue([*self._held.rules.kinds(), *(rule.kind for rule in self._settings.rules)])

    def labels(self) -> Sequence[Label]:
        return self._held.with_notes_masked(each for each in self._held.people.current() if each.trace in self.runs())

    def decided(self) -> Collection[str]:
        """The rules that a person has accepted or dropped. A search leaves them alone."""
        return {rule.name for rule in self._held.rules.all() if rule.status in ("accepted", "dropped")}

    def publish(self, rules: Sequence[Rule], kinds: Sequence[Kind]) -> None:
        """`kinds` are of the modes that have no rule."""
        self._held.rules.keep_kinds(kinds)
        self._held.rules.forget_kinds(rule.name for rule in rules)
        stored, agents = self._held.rules.all(), self._held.groups.agents()
        taught = {rule.name: rule.agents for rule in stored}
        own = [agents[name] for name in sorted({run.agent_id for run in self.runs().values()} & agents.keys())]
        rules = [replace(rule, agents=tuple(dict.fromkeys((*taught.get(rule.name, ()), *own)))) for rule in rules]
        if changed := [rule for rule in rules if rule not in stored]:
            apply_rules(self._held, changed, self._settings)
            refresh(self._held, self._settings)
            self._runs = None

    def place(self, mode: str, judgements: Sequence[Judgement]) -> None:
        self._held.judgements.put(judgements, mode=mode)
        self._runs = None

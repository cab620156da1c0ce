"""Take in an export, beside whatever the store already holds."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import TypeVar

from msgspec.structs import asdict, replace

from misstep.core.errors import InputError, RuleError
from misstep.core.label import Label
from misstep.core.masking.gate import masked
from misstep.core.problem import Problem
from misstep.core.rule import Rule
from misstep.core.scope import Scope
from misstep.core.settings import SettingsSource, settings_from
from misstep.core.trace import digest
from misstep.modes import Catalogue, Decision, Given, Store, existing_store, fixes
from misstep.review import Draw, SampleStore
from misstep.rules import compile_filter, compile_rule
from misstep.scanning import apply_rules, extend_splits, refresh
from misstep.store import StorePath
from misstep.upkeep.transfer.lines import (
    DecisionLine,
    Imported,
    JudgementLine,
    LabelLine,
    ProofLine,
    RuleLine,
    Run,
    SampleLine,
    SkipLine,
)
from misstep.upkeep.transfer.reading import Export, read_export
from misstep.upkeep.transfer.runs import RunNames

T = TypeVar("T")


def import_reviews(
    path: str | os.PathLike[str], *, strict: bool = False, store: StorePath = None, settings: SettingsSource = None
) -> Imported:
    """Store what `export_reviews` wrote, with its reviewers and times. Doing it twice changes nothing.

    A wrong line stores nothing. A line that does not fit this store, such as a label on a run that it lacks, is given
    in `left_out`, and with `strict` stores nothing too.
    """
    chosen, file = settings_from(settings), os.fspath(path)
    with existing_store(store, settings=chosen) as held:
        try:
            merge = _Merge(held, file, read_export(file), {rule.name for rule in chosen.rules})
            with held.writing():
                done = merge.store()
                if strict and (faults := [*map(str, done.left_out), *done.notes]):
                    raise InputError(faults[0])
        except InputError as error:
            raise InputError(f"{error} Nothing was stored.") from None
        # Those that the store already had are run too, so that an import that was stopped here is finished by the next.
        if merge.rules:
            apply_rules(held, merge.rules, chosen)
        refresh(held, chosen)
        extend_splits(held, chosen)
        done.notes += _false_returns(held) if done.decisions else ()
    return done


class _Merge:
    def __init__(self, held: Store, file: str, export: Export, in_settings: set[str]) -> None:
        self._held, self._file, self._export, self._in_settings = held, file, export, in_settings
        self._done = Imported(labels=0, retractions=0, decisions=0, rules=0, samples=0, left_out=[], notes=[])
        self._touched: set[int] = set()
        self.rules: list[Rule] = []
        """The file's rules that the store now has."""
        self._compile()
        self._runs = RunNames(held)
        self._export = export._replace(lines=self._runs.unmasked(export.lines))
        self._ids = self._runs.find(set(self._named_runs()))

    def store(self) -> Imported:
        """Within a transaction."""
        done, (header, lines) = self._done, self._export
        if header.records is not None and len(lines) < header.records:
            done.notes.append(f"{self._file} has {len(lines):,} of the {header.records:,} records that were exported.")
        self._store_rules()
        self._store_decisions()
        self._store_labels()
        self._store_skips()
        self._store_samples()
        self._store_judgements()
        self._store_proofs()
        self._held.review.restate(self._touched, self._held.people.curation().slugs if done.decisions else ())
        done.left_out.sort(key=lambda problem: problem.line or 0)
        return done

    def _compile(self) -> None:
        for number, line in self._export.lines:
            try:
                if isinstance(line, RuleLine) and line.status != "dropped":
                    compile_rule(Rule(**asdict(line)))
                elif isinstance(line, DecisionLine) and line.where:
                    compile_filter(line.where)
            except RuleError as error:
                raise InputError(f"{self._file}:{number}: {error}") from None

    def _named_runs(self) -> Iterator[Run]:
        yield from (line.run for _, line in self._lines(LabelLine))
        yield from (line.run for _, line in self._lines(JudgementLine))
        yield from (line.run for _, line in self._lines(SkipLine))
        yield from (run for _, line in self._lines(DecisionLine) for run in (*line.moved, *line.stayed))
        yield from (run for _, line in self._lines(SampleLine) for run in line.runs)

    def _store_rules(self) -> None:
        stored, built_in = {rule.name: rule for rule in self._held.rules.all()}, Catalogue()
        for number, line in self._lines(RuleLine):
            rule, own = Rule(**asdict(line)), stored.get(line.name)
            is_decided = own is not None and own.status in ("accepted", "dropped")
            if rule.name in self._in_settings or rule.name in built_in:
                self._leave_out(number, f"{rule.name} is the name of a check or of a rule in the settings")
            elif own and own.when != rule.when and (is_decided or rule.status == "proposed"):
                self._leave_out(number, f"the store has another rule called {rule.name}")
            elif own and is_decided and rule.status not in (own.status, "proposed"):
                self._leave_out(number, f"the rule {rule.name} is {rule.status} in the file and {own.status} here")
            elif own and (is_decided or rule.status == "proposed"):
                self.rules.append(own)
            else:
                self._held.rules.put([rule])
                self.rules.append(rule)
                stored[rule.name] = rule
                self._done.rules += 1

    def _store_decisions(self) -> None:
        people = self._held.people
        unmatched = Counter(replace(each, number=0) for each in people.curation().decisions)
        for _, line in self._lines(DecisionLine):
            decision = Decision(
                **{name: value for name, value in asdict(line).items() if name in Decision.__struct_fields__}
            )
            unmatched[decision] -= 1
            if unmatched[decision] < 0:
                number = people.restore_decision(decision, line.modes).number
                answers = ((run, holds) for holds in (True, False) for run in (line.moved if holds else line.stayed))
                people.note_split(number, [(self._key(run), holds) for run, holds in answers if run in self._ids])
                self._done.decisions += 1

    def _store_labels(self) -> None:
        people = self._held.people
        # One table can give a run the same label twice in a millisecond, so each stored label answers for one line.
        unmatched: dict[object, list[Given]] = defaultdict(list)
        for given in reversed(people.given()):
            unmatched[self._identity(given.label, given.key)].append(given)
        spellings: dict[str, str] = {}
        for number, line in self._lines(LabelLine):
            if line.run not in self._ids:
                self._leave_out(number, f"{line.reviewer}'s label: {self._runs.why_not_found(line.run)}")
                continue
            if (who := line.reviewer.casefold()) not in spellings:
                spellings[who] = people.spelling_of(line.reviewer)
            said = {name: value for name, value in asdict(line).items() if name in Label.__struct_fields__}
            label = replace(Label(trace=self._ids[line.run], **said), reviewer=spellings[who])
            given = Given(label, self._key(line.run), line.run.steps, line.source, None)
            if twins := unmatched[self._identity(label, given.key)]:
                given = twins.pop()
            else:
                given = given._replace(label=people.restore_label(given))
                self._touched.add(given.key)
                self._done.labels += 1
            if line.retracted_at and not given.retracted_at:
                self._touched.add(people.retract(given.label, line.retracted_at))
                self._done.retractions += 1

    def _store_skips(self) -> None:
        people = self._held.people
        for number, line in self._lines(SkipLine):
            if line.run in self._ids:
                reviewer = people.spelling_of(line.reviewer)
                self._done.skips += people.restore_skip(self._key(line.run), reviewer, line.note, line.at)
            else:
                self._leave_out(number, f"{line.reviewer}'s skip: {self._runs.why_not_found(line.run)}")

    def _store_samples(self) -> None:
        samples = SampleStore(self._held)
        for number, line in self._lines(SampleLine):
            ids = {run.id: self._ids[run] for run in line.runs if run in self._ids}
            picks = [replace(pick, trace=ids.get(pick.trace, pick.trace)) for pick in line.picks]
            # The same request draws other runs in a store that knows other risks, and both batches then count.
            requests = (line.request, digest(line.request, line.at))
            known = [draw for draw in map(samples.find, requests) if draw]
            if any(draw.drawn_at == line.at or draw.picks == picks for draw in known):
                continue
            if misfit := self._misfit(line, ids):
                self._leave_out(number, misfit)
                continue
            draw = Draw(
                seed=line.seed,
                scope=line.scope,
                population=len(line.population),
                drawn_at=line.at,
                picks=picks,
                coverage=line.coverage,
            )
            population = sorted(ids.get(name, name) for name in line.population)
            samples.add(requests[bool(samples.find(line.request))], draw, population)
            self._done.samples += 1

    def _store_judgements(self) -> None:
        steps = self._held.lengths()
        for number, line in self._lines(JudgementLine):
            if line.run not in self._ids:
                self._leave_out(number, f"the verdict of {line.by}: {self._runs.why_not_found(line.run)}")
            elif steps[self._ids[line.run]] != line.run.steps:
                self._leave_out(number, f"the verdict of {line.by}: the run {line.run.id} has grown since it was read")
            else:
                self._done.judgements += _store_judgement(self._held, line, self._ids[line.run])

    def _store_proofs(self) -> None:
        """A mode goes by its latest proof, and a proof has no time. One made here is taken to be the later."""
        given, stored = [line.proof for _, line in self._lines(ProofLine)], masked(self._held.people.proofs())
        for number, line in self._lines(ProofLine):
            if line.proof in stored:
                stored.remove(line.proof)
            elif any(each.mode == line.proof.mode and each not in given for each in stored):
                self._leave_out(number, f"the store has a proof of its own for {line.proof.mode}")
            else:
                self._held.people.add_proof(line.proof)
                self._done.proofs += 1

    def _misfit(self, sample: SampleLine, ids: dict[str, str]) -> str | None:
        """A rate must not speak for a run that only has the id of one that could have been drawn."""
        if others := {run.id for run in sample.runs if run.id not in ids} & self._runs.stored.keys():
            return f"the store's run {min(others)} has another conversation than the one that the sample knew"
        if unclear := self._runs.namesakes().intersection(sample.population).difference(ids):
            return f"several runs here came with the id {min(unclear)}, and the sample was drawn from only one"
        return None if ids else "the store has none of the sample's runs"

    def _lines(self, kind: type[T]) -> Iterator[tuple[int, T]]:
        return ((number, line) for number, line in self._export.lines if isinstance(line, kind))

    def _identity(self, label: Label, key: int) -> object:
        """The note of an exported label is masked."""
        return label.at, replace(label, note=self._held.masked_for(key, label.note)).answer

    def _key(self, run: Run) -> int:
        return self._runs.stored[self._ids[run]].key

    def _leave_out(self, number: int, why: str) -> None:
        self._done.left_out.append(Problem(self._file, number, f"{why}."))


def _false_returns(held: Store) -> Iterator[str]:
    period = held.summaries.period(Scope())
    for slug, fixed in fixes(held, Scope()).items():
        if fixed.runs and period and not period[2]:
            yield (
                f"{slug} is marked fixed and shows {fixed.runs:,} runs since. "
                "A run with no time of its own counts from its scan, so they may be older than the fix."
            )


def _store_judgement(held: Store, line: JudgementLine, trace: str) -> bool:
    """Within a transaction. What the same judge has said here stays."""
    if line.words and line.words.name not in {kind.name for kind in held.rules.kinds()}:
        held.rules.put_kinds([line.words])
    votes = [replace(vote, id=trace) for vote in line.judgement.votes]
    return held.judgements.add(replace(line.judgement, id=trace, votes=votes), line.mode, keep_earlier=True)

"""Write out what cannot be had again by a scan: what people have said, and what was paid for."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from misstep import __version__
from misstep.core.errors import InputError, MisstepError
from misstep.core.files import save_text
from misstep.core.masking.gate import masked
from misstep.core.trace import digest
from misstep.modes import Store, existing_store
from misstep.review import SampleStore
from misstep.store import StorePath
from misstep.upkeep.transfer.lines import (
    VERSION,
    DecisionLine,
    Exported,
    Header,
    JudgementLine,
    LabelLine,
    Line,
    ProofLine,
    RuleLine,
    SampleLine,
    SkipLine,
)
from misstep.upkeep.transfer.reading import read_export
from misstep.upkeep.transfer.runs import RunNames


def export_reviews(path: str | os.PathLike[str], *, store: StorePath = None) -> Exported:
    """Write people's labels, their decisions on modes and rules, the samples, judges' verdicts and proofs.

    A file is replaced only if it is an earlier export and the store holds all that it says.
    """
    lines, file = export_lines(store=store), Path(path)
    if file.is_file() and file.stat().st_size:
        _refuse_to_overwrite(file, lines)
    save_text(file, msgspec.json.Encoder().encode_lines(lines).decode())
    counts = Counter(map(type, lines))
    return Exported(
        labels=counts[LabelLine],
        decisions=counts[DecisionLine],
        rules=counts[RuleLine],
        samples=counts[SampleLine],
        judgements=counts[JudgementLine],
        skips=counts[SkipLine],
        proofs=counts[ProofLine],
    )


def export_lines(*, store: StorePath = None) -> list[Header | Line]:
    with existing_store(store) as held:
        runs = RunNames(held)
        lines: list[Line] = [*_labels(held, runs), *_decisions(held, runs), *_rules(held), *_samples(held, runs)]
        lines += (
            *_skips(held, runs),
            *_judgements(held, runs),
            *(ProofLine(proof=proof) for proof in held.people.proofs()),
        )
    return [Header(version=VERSION, misstep=__version__, records=len(lines)), *map(masked, lines)]


def _labels(held: Store, runs: RunNames) -> Iterator[LabelLine]:
    for label, key, steps_seen, source, retracted_at in held.people.given():
        run = runs.named(key, steps_seen)
        yield LabelLine(
            run=run,
            reviewer=label.reviewer,
            verdict=label.verdict,
            impact=label.impact,
            # A late span can leave a live run shorter than it was when it was labelled.
            step=label.step if (label.step or 0) < run.steps else None,
            mode=label.mode,
            note=held.masked_for(key, label.note),
            graded=label.graded,
            source=source,
            at=label.at,
            retracted_at=retracted_at,
        )


def _skips(held: Store, runs: RunNames) -> Iterator[SkipLine]:
    for skip in held.people.skips():
        key = runs.stored[skip.trace].key
        yield SkipLine(run=runs.named(key), reviewer=skip.reviewer, note=held.masked_for(key, skip.note), at=skip.at)


def _decisions(held: Store, runs: RunNames) -> Iterator[DecisionLine]:
    for decision, modes in held.people.decided():
        fields, tried = msgspec.structs.asdict(decision), held.people.tried(decision.number)
        del fields["number"]
        yield DecisionLine(
            **fields,
            moved=[runs.named(key) for key, holds in tried.items() if holds],
            stayed=[runs.named(key) for key, holds in tried.items() if not holds],
            modes=modes,
        )


def _rules(held: Store) -> Iterator[RuleLine]:
    """A mined rule that is only proposed goes too if people have used its mode, which would otherwise find no runs."""
    used = held.people.slugs_used()
    for rule in held.rules.all():
        if rule.runs or rule.status == "dropped" or (rule.status == "proposed" and rule.name in used):
            yield RuleLine(**{name: getattr(rule, name) for name in RuleLine.__struct_fields__})


def _judgements(held: Store, runs: RunNames) -> Iterator[JudgementLine]:
    """A mode that no rule finds has its words on the first line that puts a run in it."""
    words = {kind.name: kind for kind in held.rules.kinds() if kind.question and not kind.rule}
    for key, mode, judgement in held.judgements.standing():
        kind = words.pop(mode, None) if mode else None
        yield JudgementLine(by=judgement.by, run=runs.named(key), mode=mode, judgement=judgement, words=kind)


def _samples(held: Store, runs: RunNames) -> Iterator[SampleLine]:
    namesakes = runs.namesakes()
    for draw in SampleStore(held).all():
        population = sorted(SampleStore(held).population(draw.number))
        named = namesakes | {pick.trace for pick in draw.picks if pick.trace in runs.stored}
        yield SampleLine(
            request=SampleStore(held).request(draw.number),
            seed=draw.seed,
            scope=draw.scope,
            at=draw.drawn_at,
            picks=draw.picks,
            coverage=draw.coverage,
            population=population,
            runs=[runs.named(runs.stored[name].key) for name in population if name in named],
        )


def _refuse_to_overwrite(file: Path, lines: Sequence[Header | Line]) -> None:
    """The file may be the only copy of a label that an import had to leave out."""
    try:
        earlier = read_export(os.fspath(file)).lines
    except InputError:
        raise MisstepError(
            f"{file} is not an export that this misstep reads, and was left as it is. Name another file."
        ) from None
    unmatched = Counter(map(_identity, lines))
    for number, line in earlier:
        unmatched[identity := _identity(line)] -= 1
        if identity and unmatched[identity] < 0:
            raise MisstepError(
                f"{file}:{number}: the store lacks this {identity[0]}, so the file was left as it is. "
                "Import it first, or name another file."
            )


def _identity(line: Header | Line) -> tuple[str, ...]:
    """What a person did or paid for, in terms that are the same in any store."""
    if isinstance(line, JudgementLine):
        return "judgement", line.by, line.run.conversation, line.mode or line.judgement.question or ""
    if isinstance(line, ProofLine):
        return "proof", digest(line.proof)
    if isinstance(line, LabelLine):
        return "label", line.reviewer.casefold(), line.at, line.verdict
    if isinstance(line, DecisionLine):
        return "decision", line.at, line.action, line.mode
    return ("rule", line.name) if isinstance(line, RuleLine) and line.status != "proposed" else ()

"""Judges' verdicts and proofs, as lines of an export and back. They cost money, and stay apart from people's labels."""

from collections.abc import Iterator

from msgspec.structs import replace

from misstep.modes import Store
from misstep.upkeep.transfer.lines import JudgementLine, ProofLine
from misstep.upkeep.transfer.runs import RunNames


def judgement_lines(held: Store, runs: RunNames) -> Iterator[JudgementLine]:
    """A mode that no rule finds has its words on the first line that puts a run in it."""
    words = {kind.name: kind for kind in held.rules.kinds() if kind.question and not kind.rule}
    for key, mode, judgement in held.judgements.standing():
        kind = words.pop(mode, None) if mode else None
        yield JudgementLine(by=judgement.by, run=runs.named(key), mode=mode, judgement=judgement, words=kind)


def proof_lines(held: Store) -> Iterator[ProofLine]:
    return (ProofLine(proof=proof) for proof in held.people.proofs())


def store_judgement(held: Store, line: JudgementLine, trace: str) -> bool:
    """Within a transaction. What the same judge has said here stays."""
    if line.words and line.words.name not in {kind.name for kind in held.rules.kinds()}:
        held.rules.put_kinds([line.words])
    votes = [replace(vote, id=trace) for vote in line.judgement.votes]
    return held.judgements.add(replace(line.judgement, id=trace, votes=votes), line.mode, keep_earlier=True)

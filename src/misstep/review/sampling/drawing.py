"""Draw a batch for people to review, and write it out."""

import os
import random
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import count
from math import isfinite
from pathlib import Path
from typing import get_args

from msgspec.structs import replace

from misstep.core.errors import InputError, MisstepError, StoreError
from misstep.core.files import save_text
from misstep.core.masking.gate import masked
from misstep.core.scope import Scope
from misstep.core.settings import SettingsSource, settings_from
from misstep.core.times import stamp
from misstep.core.trace import digest
from misstep.facts.view import Facts
from misstep.formats import as_text
from misstep.modes import Store, Summary, existing_store
from misstep.review.label_table import has_answers, read_labels
from misstep.review.labelling import with_slugs
from misstep.review.pulls import PullStore
from misstep.review.rates.grouping import TRAITS, values_by
from misstep.review.sampling.picking import Candidate, Mix, coverage, pick
from misstep.review.sampling.records import Draw, Sample, Why
from misstep.review.sampling.rows import request_of, row_of
from misstep.review.sampling.sheets import TABLES, Entry, blind_sheet, review_table
from misstep.review.sampling.tables import SampleStore
from misstep.review.wording import partial_pulls
from misstep.scanning import refresh
from misstep.store import StorePath

_ANYONE = "anyone"


def sample(
    size: int = 20,
    *,
    seed: int | None = None,
    mix: tuple[float, float, float] | None = None,
    by: Sequence[str] = (),
    sheet: str | os.PathLike[str] | None = None,
    with_proposals: bool = False,
    table: str | os.PathLike[str] | None = None,
    redact: bool = False,
    store: StorePath = None,
    scope: Scope | None = None,
    settings: SettingsSource = None,
) -> Sample:
    """Draw a review batch and record it. The same request on the same runs gives the same batch.

    `mix` weighs the random, diverse and suspected parts: (1, 0, 0) is for rates alone. With no `seed`, it is the first
    whose batch is not yet labelled. `sheet` names a CSV to label blind, and `table` a .csv or .md of the hypotheses.
    """
    chosen, scope = settings_from(settings), scope or Scope()
    _check_files(sheet, table, with_proposals=with_proposals)
    with existing_store(store, scope, chosen) as held:
        if sheet:
            _refuse_to_overwrite_labels(Path(sheet), held)
        refresh(held, chosen)
        draw = draw_in(held, scope, size, seed, Mix(*mix or ()), [by] if isinstance(by, str) else by)
        notes = list(partial_pulls(PullStore(held).partial(), set(held.keys(scope))))
        found = [held.find(each.trace) for each in draw.picks]
    runs = [Facts(trace, chosen) for trace, _ in found]
    rows = [row_of(draw, position, runs[position], run) for position, (_, run) in enumerate(found)]
    if sheet:
        entries = [
            Entry(row, request_of(f), as_text(f.trace.expected), f.trace) for row, f in zip(rows, runs, strict=True)
        ]
        ids, safe = [row.trace for row in rows], masked(entries, personal=redact)
        save_text(Path(sheet), blind_sheet(ids, safe, with_proposals=with_proposals))
    rows.sort(key=lambda row: (get_args(Why).index(row.reason), -row.risk, row.trace))
    result = Sample(
        number=draw.number,
        seed=draw.seed,
        scope=draw.scope,
        population=draw.population,
        rows=rows,
        coverage=draw.coverage,
        notes=notes,
    )
    if table:
        save_text(Path(table), review_table(masked(result, personal=redact), Path(table).suffix.lower()))
    return result


def draw_in(held: Store, scope: Scope, size: int, seed: int | None, mix: Mix, by: Sequence[str] = ()) -> Draw:
    if size < 1:
        raise MisstepError(f"the size is {size}, and must be at least 1.")
    if not all(isfinite(part) and part >= 0 for part in mix) or not any(mix):
        raise MisstepError("the mix is three weights of 0 or more, such as 2,1,1, and one must be above 0.")
    runs = [run for run in held.summaries.all(scope) if not run.invalid]
    if not runs:
        raise StoreError(f"there is no run to draw from in this scope ({scope or 'the whole store'}).")
    population, unlabelled = sorted(run.id for run in runs), {run.id for run in runs if not run.verdict}
    asked = digest(population, min(size, len(runs)), [round(part / sum(mix), 9) for part in mix], by)
    for each in count() if seed is None else [seed]:
        known = SampleStore(held).find(request := digest(asked, str(each)))
        if known is None:
            break
        if seed is not None or not unlabelled or any(pick.trace in unlabelled for pick in known.picks):
            return known
    dimensions = list(dict.fromkeys((*TRAITS, *by)))
    candidates = candidates_in(held, scope, runs, dimensions[len(TRAITS) :])
    # Seeded by the whole request, so that two batches are independent draws even under one seed.
    picks = pick(candidates, dimensions, size, mix, random.Random(request))
    draw = Draw(
        seed=each,
        scope=str(scope),
        population=len(runs),
        drawn_at=stamp(datetime.now(UTC)),
        picks=picks,
        coverage=coverage(candidates, dimensions, picks),
    )
    return SampleStore(held).add(request, draw, population)


def candidates_in(held: Store, scope: Scope, runs: Sequence[Summary], by: Sequence[str]) -> list[Candidate]:
    all_dimensions, more = held.summaries.all_dimensions(scope), [values_by(name, runs, held, scope) for name in by]
    candidates = []
    for run in runs:
        dimensions, own = all_dimensions[run.key], [", ".join(values.get(run.key, ["none"])) for values in more]
        traits = (*(getattr(dimensions, name) for name in TRAITS), *own)
        candidates.append(Candidate(run, (dimensions.twin, run.cause, *own), traits))
    return candidates


def _check_files(
    sheet: str | os.PathLike[str] | None, table: str | os.PathLike[str] | None, *, with_proposals: bool
) -> None:
    if sheet and Path(sheet).suffix.lower() != ".csv":
        raise MisstepError(f"the sheet {sheet} must be a .csv, to be read back. For Markdown, use --table FILE.md.")
    if table and Path(table).suffix.lower() not in TABLES:
        raise MisstepError(f"cannot tell the format of {table}. End its name in .csv or .md.")
    if sheet and table and Path(sheet).resolve() == Path(table).resolve():
        raise MisstepError("the sheet and the table need a file each.")
    if with_proposals and not sheet:
        raise MisstepError("--with-proposals adds columns to the sheet, so name one with -o FILE.csv.")
    if table and Path(table).is_file() and has_answers(os.fspath(table)):
        raise MisstepError(f"{table} holds labels, and was left as it is. Name another file.")


def _refuse_to_overwrite_labels(sheet: Path, held: Store) -> None:
    """A sheet that someone has filled in is replaced only once the store has all that it says."""
    if not (sheet.is_file() and has_answers(str(sheet))):
        return
    try:
        labels, _ = with_slugs(held, read_labels(str(sheet), held.lengths(), _ANYONE))
    except InputError:
        labels = []
    stored = {
        replace(each, reviewer=name).answer for each in held.people.history() for name in (each.reviewer, _ANYONE)
    }
    if not labels or any(label.answer not in stored for label in labels):
        raise MisstepError(
            f"{sheet} holds labels that are not stored. Run `misstep label` on it, or name another file."
        )

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain

from msgspec.structs import replace

from misstep.core.mode import Problem, Survey
from misstep.core.trace import Trace
from misstep.formats import Input, ReadOptions
from misstep.rules import PythonCheck
from misstep.store import Change, TraceStore, connect, store_path
from misstep.workflows.context import SettingsSource, StorePath, settings_from
from misstep.workflows.convert import convert
from misstep.workflows.examiner import Examiner
from misstep.workflows.modes import survey_runs
from misstep.workflows.refresh import refresh
from misstep.workflows.trends import add_trends

# A batch holds the store's write lock and its traces' memory, so it is bounded by messages and not by runs.
_MESSAGES_PER_BATCH = 2000


def scan(
    traces: Input,
    *,
    store: StorePath = None,
    settings: SettingsSource = None,
    tag: str | None = None,
    options: ReadOptions | None = None,
    checks: Sequence[PythonCheck] = (),
    on_progress: Callable[[int], None] | None = None,
) -> Survey:
    """Read traces, check and compare them, and group their failures into modes.

    `traces` is a path, a native trace as a dict, one conversation's messages, or a list of any of these. They are
    kept only if a `store` is named. `checks` are functions marked with `@misstep.check`.
    `on_progress` is given the number of runs read so far.

    >>> run = [{"role": "user", "content": "Where is order A-1001?"}, {"role": "assistant", "content": ""}]
    >>> [(mode.slug, mode.runs) for mode in scan([run, run]).modes]
    [('empty-answer', 2)]
    """
    chosen = settings_from(settings)
    examiner = Examiner(chosen, checks)
    problems: list[Problem] = []
    notices: list[str] = []
    unread = batches(convert(traces, options=options, on_problem=problems.append, on_notice=notices.append))
    # Reading comes first, so that input with no traces leaves no empty store behind.
    first = next(unread)
    changes: dict[int, Change] = {}
    read, sources = 0, set[str]()
    with connect(store_path(store) if store else None, create=True) as database:
        held = TraceStore(database)
        examiner.take_rules(held)
        for batch in chain([first], unread):
            for key, change in held.add(batch, examiner, examiner.checked_with, tag):
                changes[key] = change if change == "regraded" else changes.get(key, change)
            sources.update(trace.source.file for trace in batch if trace.source)
            read += len(batch)
            if on_progress:
                on_progress(read)
        held.note_problems(sources, problems)
        held.examine_the_rest(examiner, examiner.checked_with)
        refresh(held, chosen)
        result = survey_runs(held, map(held.analysis.assessment, changes), chosen)
        add_trends(result.every_mode, held, held.scope_of(list(changes)))
    tally = Counter(changes.values())
    return replace(
        result,
        problems=problems,
        notices=notices,
        already_known=tally["known"] + tally["regraded"],
        regraded=tally["regraded"],
    )


def batches(traces: Iterator[Trace]) -> Iterator[list[Trace]]:
    batch: list[Trace] = []
    size = 0
    for trace in traces:
        batch.append(trace)
        size += len(trace.messages) + 1
        if size >= _MESSAGES_PER_BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from msgspec.structs import replace

from misstep.baseline import GROWTH_BEFORE_A_REFIT
from misstep.core.errors import MisstepError
from misstep.core.settings import SettingsSource, settings_from
from misstep.core.text import count
from misstep.formats import Input, ReadOptions, require_format, unreadable
from misstep.modes import Store, Survey, survey_scope
from misstep.rules import PythonCheck
from misstep.scanning.examiner import Examiner
from misstep.scanning.ingest.cluster import read_on_cluster
from misstep.scanning.ingest.local import LocalReading, paths_in
from misstep.scanning.ingest.packing import Checked, Packing
from misstep.scanning.ingest.writer import ScanWriter
from misstep.scanning.processes import Workers
from misstep.scanning.readings import ReadingStore
from misstep.scanning.refreshing import refresh
from misstep.store import StorePath, store_path

_MOST_NAMED = 4


def scan(
    traces: Input,
    *,
    store: StorePath = None,
    settings: SettingsSource = None,
    tag: str | None = None,
    options: ReadOptions | None = None,
    checks: Sequence[PythonCheck] = (),
    jobs: int | None = None,
    dask: str | None = None,
    shards: str | None = None,
    refit: bool = False,
    with_traces: bool = True,
    on_progress: Callable[[int], None] | None = None,
) -> Survey:
    """Read traces, check and compare them, and group their failures into modes.

    `traces` is a path, a native trace as a dict, one conversation's messages, or a list of any of these. They are
    kept only if a `store` is named. `checks` are functions marked with `@misstep.check`, and keep the work in this
    process. Otherwise a large input uses `jobs` processes, by default one for each core, or else the
    workers of the `dask` scheduler, which leave their results under `shards`. `refit` mines and fits again even if a
    large store has grown only a little. Unless it is `with_traces`, the survey lists no runs, which saves their memory.
    `on_progress` is given the number of runs read so far.

    >>> run = [{"role": "user", "content": "Where is order A-1001?"}, {"role": "assistant", "content": ""}]
    >>> [(mode.slug, mode.runs) for mode in scan([run, run]).modes]
    [('empty-answer', 2)]
    """
    chosen, options, path = settings_from(settings), options or ReadOptions(), store_path(store) if store else None
    examiner = Examiner(chosen, checks)
    require_format(options.format)
    with ExitStack() as running:
        writer = ScanWriter(path, examiner, tag, running, on_progress or (lambda _: None))
        workers = running.enter_context(Workers(1 if checks else jobs))
        if dask:
            paths, place = _for_a_cluster(traces, checks, shards, path)
            read_on_cluster(paths, dask, place, writer, Packing(examiner, options), path)
        else:
            newest = ReadingStore(writer.existing).newest_key() if writer.existing else 0
            checked = Checked(path.absolute(), newest) if path and newest else None
            LocalReading(writer, Packing(examiner, options, checked), workers, path).read(traces)
        if not writer.changes or (options.strict and writer.problems):
            raise unreadable(writer.problems, any_read=bool(writer.changes))
        held = writer.held
        held.note_problems(writer.files, writer.problems)
        refresh(held, chosen, workers, refit=refit)
        # The survey of a large scan needs their memory.
        workers.close()
        keys = writer.changes.keys()
        result = survey_scope(held, held.scope_of(keys), with_traces=with_traces)
        notices = writer.notices(options) + list(_on_learning(held, keys))
    regraded = writer.changes.count("regraded")
    return replace(
        result,
        problems=writer.problems,
        notices=notices,
        already_known=writer.changes.count("known") + regraded,
        regraded=regraded,
    )


def _for_a_cluster(
    traces: Input, checks: Sequence[PythonCheck], shards: str | None, store: Path | None
) -> tuple[list[str], str]:
    if (paths := paths_in(traces)) is None:
        raise MisstepError("a cluster's workers read the input themselves, so it must be paths or addresses.")
    if checks:
        raise MisstepError("a cluster's workers run only the checks that are installed on them, as entry points.")
    if not (place := shards or (store and str(store.parent))):
        raise MisstepError("with no store, a cluster needs `shards`: a place that every worker can write to.")
    return paths, place


def _on_learning(held: Store, keys: Sequence[int]) -> Iterator[str]:
    sizes, fits = held.groups.sizes(), held.baselines.learned_at()
    agents = sorted(held.groups.agents_of(keys), key=lambda agent: (-sizes[agent], agent))
    if len(agents) > 1:
        named = _some([f"{agent} ({count(sizes[agent], 'run')})" for agent in agents])
        yield (
            f"The runs are of {len(agents):,} agents, told apart by name, system prompt and tools: {named}. "
            "Each is learned from separately. --agent picks one."
        )
    if divided := held.groups.divided_tasks(keys):
        yield (
            f"Under {count(len(divided), 'task id')} ({_some(divided)}) the runs ask for different things or name "
            "different people or records. Only the runs that agree are compared."
        )
    for agent in (agent for agent in agents if agent in fits):
        if added := held.groups.added_since(agent, fits[agent].added):
            runs = fits[agent].runs
            yield (
                f"Mined rules, norms and the risk{f' of {agent}' * (len(sizes) > 1)} are as learned at {runs:,} runs, "
                f"before the last {added:,}. They are learned again after {round(runs * GROWTH_BEFORE_A_REFIT):,} "
                "more than that, or with --refit."
            )


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_MOST_NAMED]) + f" and {len(names) - _MOST_NAMED:,} more" * (len(names) > _MOST_NAMED)

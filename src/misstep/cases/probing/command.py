"""Search for failures that have not happened yet, by perturbing real runs."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

from misstep.cases.freezing.freezer import Freezer
from misstep.cases.probing.perturbations import Perturbed, perturbations_of
from misstep.cases.probing.playing import new_requests, played_on
from misstep.cases.probing.records import Probed, Probing
from misstep.cases.replaying.targets import File, helper_model, setup_for, tools_in
from misstep.core.errors import MisstepError, ModelError, StoreError
from misstep.core.scope import Scope
from misstep.core.settings import Settings, SettingsSource, settings_from
from misstep.core.trace import Trace
from misstep.facts.view import Facts
from misstep.llm import Failure, OutOfCalls, TargetOptions
from misstep.modes import Store, existing_store
from misstep.scanning import assess, scan
from misstep.store import StorePath, store_path

TAG = "probe"

_RUNS_PERTURBED = 60
_REQUESTS_SHOWN = 12
_REQUESTS_WRITTEN = 10


def probe(
    *,
    target: str,
    max_calls: int = 200,
    stop_after: int = 50,
    seed: int = 0,
    writer: str | None = None,
    writer_base_url: str | None = None,
    tools: File | None = None,
    options: TargetOptions | None = None,
    store: StorePath = None,
    scope: Scope | None = None,
    settings: SettingsSource = None,
) -> Probing:
    """It stops at `max_calls` to the target, or after `stop_after` probes in a row show no new cause.

    A `writer` model also writes new requests. The traces are stored under the tag `probe`, and enter no rate.
    """
    chosen, options, schemas = settings_from(settings), options or TargetOptions(), tools_in(tools)
    if min(max_calls, stop_after) < 1:
        raise MisstepError("--max-calls and --stop-after must be at least 1.")
    setup = setup_for(target, options, chosen, max_calls)
    report = Probing(found=[], probes=0, calls=0, errors=[], unfinished=0, dropped_requests=0, stopped="exhausted")
    with existing_store(store, scope, chosen) as held:
        runs, freezer = _sound_runs(held, scope or Scope(), chosen, seed), Freezer(held, chosen)
        recorded = held.summaries.recorded_causes()
        model = helper_model(writer, writer_base_url, options) if writer else None
        written = new_requests(runs[:_REQUESTS_SHOWN], model, _REQUESTS_WRITTEN) if model else iter(())
        traces, seen, since_news = list[Trace](), set(recorded), 0
        try:
            for facts, perturbed in chain(written, _in_turn(runs, seed)):
                if since_news >= stop_after:
                    report.stopped = "nothing_new"
                    break
                if perturbed is None:
                    report.dropped_requests += 1
                    continue
                since_news += 1
                try:
                    traces.append(
                        played_on(facts, perturbed, schemas or facts.trace.tools or freezer.tools_seen([facts]), setup)
                    )
                except (Failure, MisstepError) as error:
                    report.errors.append(f"{perturbed.name} in {facts.trace.id}: {error}")
                    if isinstance(error, ModelError):
                        break
                    continue
                if news := {each.cause for each in assess(traces[-1], chosen).causes} - seen:
                    seen, since_news = seen | news, 0
        except OutOfCalls:
            report.stopped = "budget"
        except Failure as error:
            raise ModelError(f"the writer failed. {error}") from None
    if report.errors and not traces:
        raise ModelError(f"the target failed on every probe. {report.errors[0]}")
    if not traces and report.stopped == "exhausted":
        raise StoreError("no perturbation applies to these runs: they have no request or tool result to change.")
    report.probes, report.calls, report.unfinished = len(traces), setup.target.calls, sum(each.open for each in traces)
    report.found = _found(traces, recorded, store, chosen) if traces else []
    return report


def _sound_runs(held: Store, scope: Scope, settings: Settings, seed: int) -> list[Facts]:
    """In which nothing went wrong, taking each tool path in turn."""
    runs = [
        r for r in held.summaries.all(scope) if r.steps and not (r.invalid or r.impact) and r.verdict in (None, "pass")
    ]
    if not runs:
        raise StoreError(f"there is no sound run to start from in this scope ({scope or 'the whole store'}).")
    runs.sort(key=lambda run: run.id)
    random.Random(seed).shuffle(runs)
    all_dimensions, times, turns = held.summaries.all_dimensions(scope), Counter[str](), {}
    for run in runs:
        times[path := all_dimensions[run.key].tool_path] += 1
        turns[run.key] = times[path]
    return [Facts(held.shown(key), settings) for key in sorted(turns, key=turns.__getitem__)[:_RUNS_PERTURBED]]


def _in_turn(runs: Sequence[Facts], seed: int) -> Iterator[tuple[Facts, Perturbed | None]]:
    """Every perturbation on every tool comes once before any comes twice."""
    groups = defaultdict(list)
    for facts in runs:
        for each in perturbations_of(facts):
            groups[each.name, each.tool].append((facts, each))
    order = list(groups.values())
    random.Random(seed).shuffle(order)
    return (group[turn] for turn in range(max(map(len, order), default=0)) for group in order if turn < len(group))


def _found(traces: Sequence[Trace], recorded: set[str], store: StorePath, settings: Settings) -> list[Probed]:
    survey, under = (
        scan(list(traces), store=store_path(store), settings=settings, tag=TAG),
        {t.id: t.generated for t in traces},
    )
    found = [
        Probed(
            slug=mode.slug,
            title=mode.title,
            new=mode.slug not in recorded,
            probes=mode.runs,
            under=sorted({under.get(name) or "" for name in mode.traces}),
            trace=mode.evidence[0].trace,
            quote=mode.evidence[0].quote,
        )
        for mode in (*survey.modes, *survey.one_offs)
    ]
    return sorted(found, key=lambda each: not each.new)

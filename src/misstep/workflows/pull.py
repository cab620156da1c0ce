"""Fetch a platform's runs into a folder, scan them, and record which runs they are."""

import os
from collections.abc import Callable, Mapping
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from misstep.connect.braintrust.api import BRAINTRUST, Braintrust
from misstep.connect.braintrust.pulling import Puller as BraintrustPuller
from misstep.connect.client import Json, Notify
from misstep.connect.coval.api import COVAL, ID_FIELDS, Collection, Coval, filter_of, workspace_from
from misstep.connect.coval.pulling import Puller as CovalPuller
from misstep.connect.coval.verdicts import Meanings
from misstep.connect.folder import Folder, Haul
from misstep.connect.service import ServiceError
from misstep.core.errors import InputError, MisstepError
from misstep.core.label import Label
from misstep.core.mode import Survey
from misstep.core.pull import Population
from misstep.core.settings import Settings
from misstep.core.times import read_stamp, stamp
from misstep.core.trace import digest
from misstep.formats import ReadOptions
from misstep.store import TraceStore, store_path
from misstep.workflows.attach import attach_recordings, require_audio
from misstep.workflows.context import SettingsSource, StorePath, existing_store, settings_from
from misstep.workflows.label import add_labels
from misstep.workflows.refresh import refresh as refresh_store
from misstep.workflows.scan import scan
from misstep.workflows.surveying import survey_scope

_RESUME = "Run the same command again to go on from there."
_VALUES_NAMED = 5


class Pulled(Struct, kw_only=True):
    population: Population
    folder: str
    survey: Survey
    labels: list[Label] = []
    """People's, that the store did not hold before."""
    recordings: int = 0


def pull_coval(
    collection: Collection,
    *,
    run: str | None = None,
    agent: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    workspace: str | None = None,
    limit: int | None = None,
    audio: bool = False,
    labels: Mapping[str, Mapping[str, str]] | None = None,
    to: str | os.PathLike[str] | None = None,
    refresh: bool = False,
    base_url: str | None = None,
    tag: str | None = None,
    options: ReadOptions | None = None,
    store: StorePath = None,
    settings: SettingsSource = None,
    on_notice: Notify | None = None,
    on_progress: Callable[[int], None] | None = None,
) -> Pulled:
    """Pull and scan `simulated` or `uploaded` conversations. The key is `COVAL_API_KEY`.

    `labels` says which verdict each of a metric's values stands for, such as `{metric_id: {"NO": "genuine"}}`.
    A fault is raised once what came before it has been stored, and the same call then resumes.
    """
    if collection not in ID_FIELDS or (run is not None and collection == "uploaded"):
        raise MisstepError("conversations are either simulated or uploaded, and only simulated ones belong to a run.")
    if audio:
        require_audio()
    chosen, meanings, tell = settings_from(settings), Meanings(labels or {}), on_notice or (lambda _: None)
    equal = {field: value for field, value in (("run_id", run), ("agent_id", agent)) if value is not None}
    asked = _asked(COVAL.name, COVAL.url(base_url), collection, limit)
    asked = replace(asked, workspace=workspace_from(workspace), filter=filter_of(equal, since, until))
    # Whatever the filter, a conversation is fetched once.
    folder = _folder(replace(asked, filter=""), to, store)
    with closing(Coval(asked.url, asked.workspace, tell)) as coval:
        puller = CovalPuller(coval, collection, folder, audio=audio, refresh=refresh, tell=tell)
        haul = puller.pull(asked, equal, on_progress or (lambda _: None))
    advice = "Check the ids, the times, the workspace, and whether they are simulated or uploaded."
    pulled = _scan(haul, folder, advice, replace(options or ReadOptions(), format="coval"), tag, store, chosen)
    ids = _stored_ids(pulled.survey)
    if sounds := {ids[name]: file for name, file in puller.recordings.items() if name in ids}:
        attached = attach_recordings(sounds, store=store, settings=chosen, on_problem=pulled.survey.problems.append)
        pulled.recordings = len(attached)
    with existing_store(store) as held:
        annotations = {ids[name]: own for name, own in puller.annotations.items() if name in ids}
        pulled.labels = _label(held, annotations, meanings, chosen)
        if pulled.labels or pulled.recordings:
            pulled.survey = _surveyed_again(held, pulled.survey, chosen)
    pulled.survey.notices += _notes_on_annotations(annotations, labels or {}, meanings)
    return _unless_stopped(pulled, haul)


def pull_braintrust(
    *,
    project: str | None = None,
    experiment: str | None = None,
    limit: int | None = None,
    to: str | os.PathLike[str] | None = None,
    refresh: bool = False,
    base_url: str | None = None,
    tag: str | None = None,
    options: ReadOptions | None = None,
    store: StorePath = None,
    settings: SettingsSource = None,
    on_notice: Notify | None = None,
    on_progress: Callable[[int], None] | None = None,
) -> Pulled:
    """Pull and scan an experiment, or else a project's logs, by name or id. The key is `BRAINTRUST_API_KEY`.

    A fault is raised once what came before it has been stored, and the same call then resumes.
    """
    if project is None and experiment is None:
        raise MisstepError("name a --project for its logs, or an --experiment.")
    chosen, kind = settings_from(settings), "project" if experiment is None else "experiment"
    asked = _asked(BRAINTRUST.name, BRAINTRUST.url(base_url), "project_logs" if kind == "project" else kind, limit)
    with closing(Braintrust(asked.url, on_notice)) as braintrust:
        found = "" if project is None else braintrust.find("project", project)
        found = found if experiment is None else braintrust.find("experiment", experiment, found)
        asked = replace(asked, filter=f"{kind} {found}")
        folder = _folder(asked, to, store)
        haul = BraintrustPuller(braintrust, folder, asked, refresh=refresh).pull(found, on_progress or (lambda _: None))
    advice = "Has it been run?" if experiment else "An experiment's rows are not in the logs: give --experiment."
    options = replace(options or ReadOptions(), format="braintrust")
    return _unless_stopped(_scan(haul, folder, advice, options, tag, store, chosen), haul)


def _asked(service: str, url: str, collection: str, limit: int | None) -> Population:
    if limit is not None and limit < 1:
        raise MisstepError(f"the limit is {limit}, and must be at least 1.")
    return Population(service=service, url=url, collection=collection, limit=limit, at=stamp(datetime.now(UTC)))


def _folder(source: Population, to: str | os.PathLike[str] | None, store: StorePath) -> Folder:
    named = f"{source} at {source.url}"
    default = store_path(store).parent / "pulls" / f"{source.service.lower()}-{source.collection}-{digest(named)[:8]}"
    return Folder(Path(to).expanduser() if to else default, named)


def _scan(
    haul: Haul,
    folder: Folder,
    advice: str,
    options: ReadOptions,
    tag: str | None,
    store: StorePath,
    settings: Settings,
) -> Pulled:
    if not haul.files:
        raise haul.fault or ServiceError(f"there is nothing in {haul.population}. {advice}")
    folder.note(population=msgspec.to_builtins(haul.population))
    try:
        found = scan(haul.files, store=store_path(store), settings=settings, tag=tag, options=options)
    except InputError as error:
        why = f"{haul.fault} {_RESUME}" if haul.fault else str(error)
        raise InputError(f"{why}\nWhat was pulled is kept in {folder.path}.") from None
    with existing_store(store) as held:
        held.pulls.add(haul.population, [run.id for run in found.traces])
    return Pulled(population=haul.population, folder=str(folder.path), survey=found)


def _unless_stopped(pulled: Pulled, haul: Haul) -> Pulled:
    if haul.fault:
        kept = f"What was pulled, {haul.population.pulled:,} so far, is scanned and kept in {pulled.folder}."
        raise ServiceError(f"{haul.fault}\n{kept} {_RESUME}", haul.fault.status)
    return pulled


def _stored_ids(found: Survey) -> dict[str, str]:
    """By the platform's id, which a different run in the store may have taken."""
    return {run.id.rpartition("~")[0]: run.id for run in found.traces} | {run.id: run.id for run in found.traces}


def _label(
    held: TraceStore, annotations: Mapping[str, list[Json]], meanings: Meanings, settings: Settings
) -> list[Label]:
    """Those that answer a sample have a source of their own, since a rate asks where its labels came from."""
    drawn = {pick.trace: draw.drawn_at for draw in reversed(held.samples.all()) for pick in draw.picks}
    sources: dict[str, list[Label]] = {}
    for label in (label for trace, own in annotations.items() for label in meanings.labels(trace, own)):
        is_answer = label.trace in drawn and (read_stamp(label.at) or "") >= drawn[label.trace]
        sources.setdefault("Coval, for a sample" if is_answer else "Coval", []).append(label)
    added = [label for source, own in sources.items() for label in add_labels(held, own, settings, source)]
    refresh_store(held, settings)
    return added


def _notes_on_annotations(
    annotations: Mapping[str, list[Json]], asked: Mapping[str, object], meanings: Meanings
) -> list[str]:
    answered = sorted({str(each.get("metric_id")) for own in annotations.values() for each in own})
    notes = [f"No reviewer has answered the metric {each} on these." for each in asked if each not in answered]
    if answered and not asked:
        notes.append(
            f"People annotated {len(annotations):,} of them, on the metrics {', '.join(answered[:_VALUES_NAMED])}. "
            "To make labels of that, give --label METRIC:VALUE=VERDICT."
        )
    if unmapped := sorted(meanings.unmapped):
        notes.append(f"No --label says what these answers mean: {', '.join(unmapped[:_VALUES_NAMED])}.")
    return notes


def _surveyed_again(held: TraceStore, earlier: Survey, settings: Settings) -> Survey:
    keys = [key for run in earlier.traces if (key := held.key_of(run.id)) is not None]
    found = survey_scope(held, held.scope_of(keys), settings, with_traces=True)
    of_the_scan = ("problems", "notices", "already_known", "regraded")
    return replace(found, **{name: getattr(earlier, name) for name in of_the_scan})

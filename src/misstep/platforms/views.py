"""What `pull` and `push` print."""

import json
from collections.abc import Iterator

from misstep.core.text import count, one_line, printable
from misstep.formats import OPINION
from misstep.platforms.pulling import Pulled
from misstep.platforms.pushing import ReviewProject, Written

NOT_BLIND = (
    "misstep cannot turn blind review on, as Coval's API has no known field for it. "
    "Reviewers may see the metrics' own values, so check the project's settings in Coval before they begin."
)


def pulled_lines(pulled: Pulled, noun: str, *, with_audio: bool, with_labels: bool) -> Iterator[str]:
    more = [count(pulled.recordings, "recording")] * with_audio + [count(len(pulled.labels), "new label")] * with_labels
    extras = f", with {' and '.join(more)}," * bool(more)
    yield f"Pulled {count(pulled.population.pulled, noun)}{extras} from {pulled.population} into {pulled.folder}."
    if pulled.population.limited:
        yield "--limit left older ones out, so these are no random sample of them all."


def request_lines(project: ReviewProject) -> Iterator[str]:
    yield one_line(f"POST {project.url}")
    yield f"X-Coval-Workspace-Id: {project.workspace}" if project.workspace else "(in the default workspace)"
    yield printable(json.dumps(project.request, indent=2, ensure_ascii=False))


def outcome_lines(project: ReviewProject) -> Iterator[str]:
    if project.id is None:
        yield "Nothing was sent. Add --yes to create this project."
        return
    done = "Created the review project" if project.sent else "Nothing was created: Coval already has the project"
    found = "differs from the request:" if project.differences else "matches the request."
    yield one_line(f"{done} {project.id}. Read back, it {found}")
    yield from (f"  {one_line(each)}" for each in project.differences)


def written_line(batch: Written) -> str:
    verb, rows = "Wrote" if batch.sent else "Would write", batch.rows
    if batch.object_type == "dataset":
        linked = sum("origin" in row for row in rows)
        return one_line(f"{verb} {count(len(rows), 'case')} to the dataset {batch.name}, {linked:,} linked to a span.")
    place = "the experiment" if batch.object_type == "experiment" else "the logs of the project"
    suspect = sum(bool(row["metadata"][OPINION]["suspected_mode"]) for row in rows)
    return one_line(
        f"{verb} metadata.{OPINION} on {count(len(rows), 'span')} in {place} {batch.object_id}, "
        f"{suspect:,} with a suspected mode."
    )

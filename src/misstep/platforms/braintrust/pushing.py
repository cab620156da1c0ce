"""What is written to Braintrust: a dataset of cases, and a note on a span."""

from collections.abc import Mapping
from typing import Any, Literal

import msgspec

from misstep.core.finding import Assessment
from misstep.formats import OPINION, ORIGIN
from misstep.platforms.braintrust.api import Braintrust
from misstep.platforms.client import Json
from misstep.platforms.service import ServiceError

_MARK = {"created_by": "misstep"}
_ABOUT = "Regression cases frozen from failures. They were chosen because they failed, so their scores are no rate."
_ROWS_LOOKED_AT = 20


class Origin(msgspec.Struct, omit_defaults=True):
    object_type: Literal["project_logs", "experiment"]
    object_id: str
    id: str
    created: str | None = None


def origin_in(metadata: Mapping[str, Any]) -> Origin | None:
    try:
        return msgspec.convert(metadata.get(ORIGIN), Origin)
    except msgspec.ValidationError:
        return None


def own_dataset(braintrust: Braintrust, project_id: str, name: str) -> str:
    """Its id. Cases that were picked for failing would skew the scores of any other dataset."""
    dataset = braintrust.dataset(project_id, name, {"description": _ABOUT, "metadata": _MARK})
    dataset_id, about = braintrust.client.field(dataset, "id", str), dataset.get("metadata")
    if not (isinstance(about, dict) and about.items() >= _MARK.items()):
        rows = next((page.rows for page in braintrust.events("dataset", dataset_id, _ROWS_LOOKED_AT) if page.rows), [])
        if not all("misstep" in (row.get("tags") or ()) for row in rows):
            raise ServiceError(f"the dataset {name} holds other rows, and was left alone. Name another with --dataset.")
    return dataset_id


def suspicion(run: Assessment, titles: Mapping[str, str]) -> Json:
    """A run with no mode gets a note too, which takes back any that an earlier push left."""
    causes = sorted(run.causes, key=lambda each: each != run.diagnosis)
    if not causes:
        return {"suspected_mode": None, "note": "No mode was found. That is not a pass."}
    worst = causes[0]
    return {
        "suspected_mode": worst.cause,
        "title": titles.get(worst.cause),
        "also_suspected": list(dict.fromkeys(each.cause for each in causes if each.cause != worst.cause)),
        "step": worst.step,
        "by": "person" if worst.by.startswith("person:") else worst.by,
        "note": "A suspicion, and not a score or a label.",
    }


def note_on(origin: Origin, said: Json) -> Json:
    """It replaces misstep's own key, and merges with all else that the row holds."""
    return {"id": origin.id, "metadata": {OPINION: said}, "_is_merge": True, "_merge_paths": [["metadata", OPINION]]}

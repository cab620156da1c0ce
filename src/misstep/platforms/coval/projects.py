"""A review project: what is asked for, and how what Coval made differs from it."""

import re
from collections.abc import Sequence

from misstep.core import jsontext
from misstep.core.errors import MisstepError
from misstep.platforms.client import Json, Notify, Unavailable
from misstep.platforms.coval.api import Coval
from misstep.platforms.service import ServiceError

_EMAIL = re.compile(r"[^@\s,;]+@[^@\s,;]+")
_USER_ID = re.compile(r"[0-9A-Z]{26}")
_METRIC_ID = re.compile(r"[^\s,]+")
_NOT_OFFERED = (403, 404, 405)


def project_request(
    name: str,
    conversations: Sequence[str],
    *,
    reviewers: Sequence[str],
    metrics: Sequence[str],
    collaborative: bool,
    notify: bool,
) -> Json:
    """It holds nothing that misstep supposes of a conversation, which would sway its reviewers."""
    if not (reviewers and metrics and name.strip()):
        raise MisstepError("a review project needs a name, a --reviewer and a --metric.")
    if odd := [metric for metric in metrics if not _METRIC_ID.fullmatch(metric)]:
        raise MisstepError(f"{odd[0]!r} is not a metric's id. Give --metric once for each id.")
    if all(map(_EMAIL.fullmatch, reviewers)):
        field = "assignees"
    elif all(map(_USER_ID.fullmatch, reviewers)):
        field = "assignee_user_ids"
    else:
        raise MisstepError("give --reviewer once for each person: all as e-mail addresses, or all as Coval user ids.")
    return {
        "display_name": name,
        "linked_simulation_ids": list(dict.fromkeys(conversations)),
        "linked_metric_ids": list(dict.fromkeys(metrics)),
        field: list(dict.fromkeys(reviewers)),
        "project_type": "PROJECT_COLLABORATIVE" if collaborative else "PROJECT_INDIVIDUAL",
        # Left out, it would be true.
        "notifications": notify,
    }


def existing(coval: Coval, name: str, tell: Notify) -> str | None:
    """Creating is not idempotent, so an earlier try whose reply was lost is looked for first."""
    try:
        return next((str(each.get("id")) for each in coval.review_projects() if each.get("display_name") == name), None)
    except ServiceError as error:
        if error.status not in _NOT_OFFERED:
            raise
        tell(f"could not look for an earlier project of this name: {error}")
        return None


def create(coval: Coval, request: Json) -> str:
    try:
        return coval.create_review_project(request)
    except Unavailable as error:
        advice = "The project may have been created. Run the command again: it looks for one of this name first."
        raise ServiceError(f"{error} {advice}") from None


def differences(request: Json, project: Json) -> list[str]:
    user_ids = project.get("reviewer_user_ids")
    held: Json = project | {"assignee_user_ids": list(user_ids.values()) if isinstance(user_ids, dict) else None}
    found: list[str] = []
    for field, asked in request.items():
        if isinstance(asked, list) and isinstance(held.get(field), list):
            spelt = str.casefold if field == "assignees" else str
            wanted, given = ({spelt(str(each)) for each in values} for values in (asked, held[field]))
            changes = (("lacks", wanted - given), ("also has", given - wanted))
            found += (f"{field} {verb} {', '.join(sorted(values))}" for verb, values in changes if values)
        elif held.get(field) != asked:
            found.append(f"{field} is {jsontext.dumps(held.get(field))}, and not {jsontext.dumps(asked)}")
    return found

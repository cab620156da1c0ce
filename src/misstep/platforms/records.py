"""What is sent to a platform."""

from typing import Any

from msgspec import Struct


class ReviewProject(Struct, kw_only=True):
    sample: int
    url: str
    workspace: str | None
    request: dict[str, Any]
    sent: bool = False
    id: str | None = None
    """Set without `sent` where Coval already had the project."""
    differences: list[str] = []
    """Between the request and the project as it was read back."""


class Written(Struct, kw_only=True):
    """The rows for one dataset, one project's logs or one experiment."""

    object_type: str
    object_id: str | None = None
    """None for a dataset that was not looked up, since nothing was sent."""
    name: str | None = None
    rows: list[dict[str, Any]]
    sent: bool = False

"""What attaching a recording tells its user."""

from typing import Literal

from msgspec import Struct

from misstep.core.finding import Finding, Gap
from misstep.core.recording import Basis

Side = Literal["left", "right"]


class Attached(Struct, kw_only=True):
    """A trace's recording, and what was heard in it."""

    trace: str
    files: list[str]
    changed: bool
    """False where the trace already had this recording."""
    duration: float
    channels: int
    agent_channel: Side | None
    decided_by: Basis | None
    findings: list[Finding]
    """Those of the voice checks."""
    not_assessed: list[Gap]

"""Which of a store's traces a command covers."""

from datetime import datetime

from msgspec import Struct


class Scope(Struct, frozen=True, kw_only=True):
    """Every condition that is set must hold. The default is the whole store."""

    agent: str | None = None
    tag: str | None = None
    mode: str | None = None
    where: str | None = None
    """A CEL expression, as in a rule."""
    since: datetime | None = None
    until: datetime | None = None
    """Exclusive. A trace with no time of its own counts from when it was first scanned."""

    def __post_init__(self) -> None:
        if not all(isinstance(moment, datetime | None) for moment in (self.since, self.until)):
            raise TypeError("since and until must be datetime objects")

    def __str__(self) -> str:
        conditions = (
            f"{name} {value}" for name in self.__struct_fields__ if (value := getattr(self, name)) is not None
        )
        return ", ".join(conditions)

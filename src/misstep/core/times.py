"""Moments in time, kept as ISO 8601 in UTC so that they sort as text."""

from datetime import UTC, datetime

# No agent ran before 1973 or after 5138, so a larger number is in a finer unit.
_LARGEST_IN_SECONDS = 1e11


def stamp(moment: datetime) -> str:
    aware = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return aware.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def read_stamp(value: object) -> str | None:
    """Read ISO 8601 or an epoch number in any unit. A time with no zone is taken as UTC."""
    try:
        if isinstance(value, str):
            return stamp(datetime.fromisoformat(value.strip()))
        if isinstance(value, int | float) and not isinstance(value, bool) and 1e8 < value < 1e20:
            while value > _LARGEST_IN_SECONDS:
                value /= 1000
            return stamp(datetime.fromtimestamp(value, UTC))
    except (ValueError, OverflowError, OSError):
        pass
    return None

"""What a format implements."""

from collections.abc import Callable, Iterable
from typing import Any, ClassVar, NamedTuple

from misstep.core.trace import Trace
from misstep.formats.records import Record


class Found(NamedTuple):
    trace: Trace
    line: int


class Reader:
    """Turns the records of one file into traces. A subclass in this package is found by itself."""

    name: ClassVar[str]
    priority: ClassVar[int] = 0
    """Readers are asked highest first, so a general format gives way to a particular one."""

    def __init__(self, warn: Callable[[int, str], None]) -> None:
        self.warn = warn
        """Reports a line and what was wrong with it, where the rest can still be read."""

    @staticmethod
    def recognises(value: Any) -> bool:
        raise NotImplementedError

    def read(self, record: Record) -> Iterable[Found]:
        """The traces that this record completes. Raises InputError if it is broken."""
        raise NotImplementedError

    def finish(self) -> Iterable[Found]:
        """The traces still held back when the file ends."""
        return ()

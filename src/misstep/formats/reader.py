"""What a format implements."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

from misstep.core.problem import Problem
from misstep.core.trace import Trace
from misstep.formats.files import Files
from misstep.formats.options import ReadOptions
from misstep.formats.record import Record
from misstep.formats.ties import TieNotes

# What a reader meets when a record has the right keys and something else under them.
MISSHAPEN = (TypeError, KeyError, AttributeError, ValueError, IndexError, OverflowError, RecursionError)
NO_PROMPT = "The log does not hold the prompt."
"""One wording for every format, so that a scan counts such runs together."""


class Found(NamedTuple):
    trace: Trace
    line: int
    file: str | None = None
    """Needed only where it is not the file being read."""


@dataclass
class Context:
    """What the readers of one input share."""

    files: Files
    options: ReadOptions
    report: Callable[[Problem], None]
    file: str = ""
    """The one being read."""
    unknown_types: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    ties: TieNotes = field(default_factory=TieNotes)


class Reader:
    """Turns records into traces. One instance serves a whole input, file after file."""

    name: ClassVar[str]
    priority: ClassVar[int] = 0
    """Readers are asked highest first, so a general format gives way to a particular one."""
    takes_whole_file: ClassVar[bool] = False
    """Once it has recognised a record, it gets all of that file's, including any before that nothing recognised."""
    tells_ties: ClassVar[bool] = False
    """It tells `context.ties` what links the files whose runs it holds back until `close`. If not, all are linked."""

    def __init__(self, context: Context) -> None:
        self.context = context

    @staticmethod
    def recognises(value: Any) -> bool:
        raise NotImplementedError

    @staticmethod
    def stands_alone(value: Any) -> bool:
        """The record is a whole run that no other record or file bears on, so it can be read in any process."""
        return False

    def is_continued_by(self, record: Record) -> bool:
        """The record belongs to the trace under way, though by itself it would be another format's."""
        return False

    def read(self, record: Record) -> Iterable[Found]:
        """The traces that this record completes. Raises InputError if it is broken."""
        raise NotImplementedError

    def finish(self) -> Iterable[Found]:
        """The traces held back until the file ends. It must leave the reader ready for the next file."""
        return ()

    def close(self) -> Iterable[Found]:
        """The traces held back until the whole input ends."""
        return ()

    def warn(self, line: int | None, message: str) -> None:
        """Report what is wrong with a part of the file, where the rest can still be read."""
        self.context.report(Problem(self.context.file, line, message))

    def pass_over(self, record_type: object) -> None:
        """Count a record of a type that this reader does not know. The counts are reported together."""
        self.context.unknown_types[self.context.file][str(record_type)[:40]] += 1

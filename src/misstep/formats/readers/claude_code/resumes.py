"""A resumed session may be saved as a new file that repeats the old one."""

import pickle
from collections.abc import Iterator
from contextlib import closing

from misstep.core.trace import conversation_digest
from misstep.formats.spool import Spool
from misstep.formats.threads import Thread


class Resumes:
    def __init__(self) -> None:
        self._waiting = Spool()

    def add(self, first_uuid: str, thread: Thread) -> None:
        self._waiting.add(first_uuid, pickle.dumps(thread))

    def latest(self) -> Iterator[Thread]:
        """Each session but those that another repeats whole and goes on from."""
        with closing(self._waiting) as waiting:
            for first_uuid in waiting:
                threads: list[Thread] = [pickle.loads(each) for each in waiting.records(first_uuid)]
                kept: list[Thread] = []
                for thread in sorted(threads, key=lambda each: -len(each.trace.messages)):
                    if later := next((each for each in kept if _goes_on_from(each, thread)), None):
                        later.former_ids |= thread.former_ids
                    else:
                        kept.append(thread)
                yield from kept


def _goes_on_from(later: Thread, earlier: Thread) -> bool:
    start, whole = earlier.trace.messages, later.trace.messages
    return len(start) < len(whole) and conversation_digest(whole[: len(start)]) == conversation_digest(start)

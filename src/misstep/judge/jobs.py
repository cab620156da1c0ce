"""The queue of reading. It lives in the store, so that any process can take it up where another left off."""

from collections.abc import Callable, Sequence
from typing import Any

from msgspec.structs import replace

from misstep.judge.work import Job, Work
from misstep.store import Tables, transaction


class JobStore(Tables):
    def open(self, request: str, job: Job, works: Sequence[Work] = ()) -> Job:
        """The open job for this request if there is one, and otherwise this job."""
        with transaction(self._database):
            if held := self._jobs("is_open AND request = ?", request):
                return held[0]
            row = (request, self._packer.pack(job))
            number = self._database.execute("INSERT INTO jobs VALUES (NULL, ?, 1, 0, ?)", row).lastrowid or 0
            self._enqueue(number, works)
        return replace(job, number=number)

    def get(self, number: int) -> Job:
        return self._jobs("number = ?", number)[0]

    def all(self) -> list[Job]:
        """The newest first."""
        return self._jobs("1")

    def move_on(self, job: Job, works: Sequence[Work] = (), *, applied: Sequence[Work] = ()) -> None:
        """Save the job with its next work, unless another process has got there first."""
        with transaction(self._database):
            saved = self._database.execute(
                "UPDATE jobs SET is_open = ?, revision = revision + 1, body = ? WHERE number = ? AND revision = ?",
                (job.is_open, self._packer.pack(job), job.number, job.revision),
            )
            if saved.rowcount:
                self._database.executemany(
                    "UPDATE works SET state = 'folded' WHERE number = ?", [(work.number,) for work in applied]
                )
                self._enqueue(job.number, works)

    def pending(self, job: int) -> list[Work]:
        return self._works("job = ? AND state = 'pending'", job)

    def answered(self, job: int, trace: str | None = None) -> list[Work]:
        """What is done and has not yet been applied to the job."""
        if trace is None:
            return self._works("job = ? AND state = 'done'", job)
        return self._works("job = ? AND state = 'done' AND trace = ?", job, trace)

    def works(self, job: int) -> list[Work]:
        return self._works("job = ?", job)

    def work(self, number: int) -> Work | None:
        return next(iter(self._works("number = ?", number)), None)

    def update(self, work: Work) -> bool:
        """False where it had already been answered."""
        change = "UPDATE works SET state = ?, body = ? WHERE number = ? AND state = 'pending'"
        row = ("done" if work.done else "pending", self._packer.pack(work), work.number)
        return bool(self._database.execute(change, row).rowcount)

    def change(self, number: int, changed: Callable[[Work], Work]) -> None:
        with transaction(self._database):
            if work := self.work(number):
                self.update(changed(work))

    def _enqueue(self, job: int, works: Sequence[Work]) -> None:
        rows = [(job, getattr(work.task, "trace", None), self._packer.pack(work)) for work in works]
        self._database.executemany("INSERT INTO works VALUES (NULL, ?, ?, 'pending', ?)", rows)

    def _jobs(self, condition: str, *values: Any) -> list[Job]:
        query = f"SELECT number, revision, body FROM jobs WHERE {condition} ORDER BY number DESC"
        rows = self._database.execute(query, values)
        return [replace(self._packer.unpack(body, Job), number=n, revision=revision) for n, revision, body in rows]

    def _works(self, condition: str, *values: Any) -> list[Work]:
        rows = self._database.execute(f"SELECT number, job, body FROM works WHERE {condition} ORDER BY number", values)
        return [replace(self._packer.unpack(body, Work), number=number, job=job) for number, job, body in rows]

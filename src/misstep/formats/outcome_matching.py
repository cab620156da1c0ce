"""Find each run's row in a table of outcomes: by its own id, or else by the id of its task."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing

import msgspec

from misstep.core.errors import InputError
from misstep.core.problem import Problem
from misstep.core.trace import Trace
from misstep.formats.fields import as_number, first
from misstep.formats.notices import some
from misstep.formats.options import ReadOptions
from misstep.formats.outcomes import ATTEMPTS, Key, read_outcomes
from misstep.formats.spool import Spool


def with_outcome_table(
    traces: Iterable[Trace], options: ReadOptions, report: Callable[[Problem], None]
) -> Iterator[Trace]:
    assert options.outcomes
    rows = read_outcomes(options.outcomes, options)
    unused = dict.fromkeys(rows)
    for trace, key in _matched(traces, _Index(rows), options.outcomes):
        if key is not None:
            unused.pop(key, None)
            trace.scores = trace.scores | rows[key].scores
            trace.outcome = None if trace.invalid else rows[key].outcome or trace.outcome
        yield trace
    if unused:
        listed = some([str(key) for key in unused])
        report(Problem(options.outcomes, None, f"{len(unused)} of its {len(rows)} ids match no run: {listed}"))


class _Index:
    def __init__(self, keys: Iterable[Key]) -> None:
        self._by_name: dict[str, list[Key]] = defaultdict(list)
        for key in keys:
            self._by_name[key.name].append(key)

    def by_id(self, trace: Trace) -> Key | None:
        # A data frame writes whole numbers as 1.0 once its column has a blank.
        for name in (trace.id, trace.source_id, trace.session, f"{trace.id}.0"):
            if keys := self._by_name.get(name or ""):
                return keys[0] if len(keys) == 1 else _of_attempt(keys, trace)
        return None

    def by_task(self, trace: Trace) -> Key | None:
        """An evaluation's task is named after its dataset too, as in `quiz/7`, and its own id is the end of that."""
        parts = trace.task.split("/") if trace.task else []
        names = ["/".join(parts[start:]) for start in range(len(parts))]
        found = (self._by_name.get(name) or self._by_name.get(f"{name}.0") for name in names)
        return _of_attempt(next(filter(None, found), []), trace)


def _of_attempt(keys: list[Key], trace: Trace) -> Key | None:
    attempt = as_number(first(trace.metadata, *ATTEMPTS))
    own = (key for key in keys if key.attempt == attempt)
    return next(own, next((key for key in keys if key.attempt is None), None))


def _matched(traces: Iterable[Trace], index: _Index, path: str) -> Iterator[tuple[Trace, Key | None]]:
    """A run's id and a task's can look alike, so tasks count only if no id matches. Their runs wait until then."""
    is_keyed_by_id, runs = False, Counter[Key]()
    with closing(Spool()) as waiting:
        for trace in traces:
            key = index.by_id(trace)
            is_keyed_by_id |= key is not None
            if not is_keyed_by_id and (task := index.by_task(trace)):
                runs[task] += 1
                waiting.add("", msgspec.json.encode(trace))
            else:
                yield trace, key
        if not is_keyed_by_id and (shared := next((key for key in runs if runs[key] > 1), None)):
            raise InputError(
                f"{path}: {str(shared)[:80]} is the task of {runs[shared]} runs, and an outcome is of one. Add an "
                "`epoch` or `trial` column, read one evaluation at a time, or give the runs' own ids."
            )
        for record in waiting.records("") if runs else ():
            trace = msgspec.json.decode(record, type=Trace)
            yield trace, None if is_keyed_by_id else index.by_task(trace)

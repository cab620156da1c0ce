"""Check that runs which claim one task were asked the same thing about the same people and records."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from misstep.baseline.signs import TaskSigns

# Simulated users word one request in many ways, so only a small share of words in common is taken to disagree.
_SHARED_WORDS = 0.3
_SHARED_WORDS_ON_ONE_SUBJECT = 0.1
_FEWEST_WORDS = 5
_MOST_COMPARED = 20


@dataclass(eq=False)
class _Task:
    members: list[TaskSigns] = field(default_factory=list)
    is_named: bool = False

    def shared_words(self, run: TaskSigns) -> float:
        """With the member that is worded most like it. A request of a few words is no evidence."""
        own, best = set(run.asked), 0.0
        for each in self.members[:_MOST_COMPARED]:
            fewer = min(len(own), len(each.asked))
            best = max(best, len(own.intersection(each.asked)) / fewer if fewer >= _FEWEST_WORDS else _SHARED_WORDS)
        return best


def true_tasks(runs: Iterable[TaskSigns]) -> list[list[TaskSigns]]:
    """The distinct signs of one claimed task, in groups that agree. The order of the runs changes nothing."""
    counts, tasks = Counter(runs), list[_Task]()
    by_identifier: dict[int, list[_Task]] = defaultdict(list)
    by_word: dict[int, list[_Task]] = defaultdict(list)
    for run in sorted(counts, key=lambda each: (not each.named, -len({*each.named, *each.used}), -counts[each], each)):
        subjects = {*run.named, *run.used}
        same_subject = _commonest(subjects, by_identifier)
        home = next((each for each in same_subject if each.shared_words(run) >= _SHARED_WORDS_ON_ONE_SUBJECT), None)
        if home is None:
            alike = _commonest(run.asked, by_word) or tasks[:_MOST_COMPARED]
            shared = {each: each.shared_words(run) for each in alike if not (run.named and each.is_named)}
            home = max((each for each in shared if shared[each] >= _SHARED_WORDS), key=shared.__getitem__, default=None)
        if home is None:
            tasks.append(home := _Task(is_named=bool(run.named)))
        home.members.append(run)
        for index, values in ((by_identifier, subjects), (by_word, run.asked)):
            for holders in (index[value] for value in values):
                holders += [home] * (len(holders) < _MOST_COMPARED and home not in holders)
    return [task.members for task in tasks]


def _commonest(values: Iterable[int], index: dict[int, list[_Task]]) -> list[_Task]:
    votes = Counter(task for value in sorted(values) for task in index[value])
    return [task for task, _ in votes.most_common(_MOST_COMPARED)]

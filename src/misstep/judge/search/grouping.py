"""Sort notes into modes. Similarity makes the first guess, and the reader has the last word."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Annotated, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from misstep.core.quotes import excerpt
from misstep.judge.answers import about
from misstep.judge.corpus import Corpus
from misstep.judge.fence import Passage, data, words
from misstep.judge.piece import Piece, instructions
from misstep.judge.search.leads import Definition, add_lead, kind_for, place
from misstep.judge.search.records import Search, Sign
from misstep.judge.search.similarity import best_measure, clusters
from misstep.judge.work import Grouping

_MOST_MODES_LISTED = 60
_TITLE_LENGTH = 70


class Group(Struct, kw_only=True):
    notes: Annotated[list[int], about("their numbers")]
    name: Annotated[str, about("that of a mode that exists, or a new one such as refund-of-an-undelivered-order")]
    new: Annotated[Definition | None, about("null for a mode that exists")] = None


class Groups(Struct):
    groups: Annotated[list[Group], about("one for each mode that gets a note")]


class _Cluster(NamedTuple):
    numbers: list[int]
    nearest: str | None


def grouping_piece(task: Grouping, search: Search, corpus: Corpus) -> Piece[Groups]:
    known = _known_modes(search, corpus)
    material = [words("## The modes that exist"), *(data(f"{slug}: {text}") for slug, text in known.items())]
    material += [words("None yet.")] * (not known)
    material += (words("\n## The notes"), *_laid_out(task, search, _clusters(task, search, known)))
    return Piece(
        "Group notes into modes", instructions("group"), material, Groups, partial(_validate, task, set(known))
    )


def apply_grouping(task: Grouping, answer: Groups | None, by: str, search: Search, corpus: Corpus) -> None:
    search.similarity = best_measure().name
    modes = {mode.slug: mode for mode in corpus.modes()}
    for group in (answer or _by_similarity(task, search, corpus)).groups:
        notes = [search.notes[task.notes[number - 1]] for number in group.notes]
        signs = {
            note.trace: Sign(presence="yes", explanation=note.text, step=note.step, quote=note.quote, is_noted=True)
            for note in reversed(notes)
        }
        lead = search.leads.get(group.name)
        if lead is None and group.name not in modes and group.new:
            lead = add_lead(search, corpus, group.name, group.new, by)
        if lead:
            if search.new_modes and not any(sign.presence == "yes" for sign in lead.signs.values()):
                search.new_modes[-1] += 1
            lead.signs = signs | lead.signs
            place(corpus, lead.slug, kind_for(lead), signs, by)
        elif mode := modes.get(group.name):
            place(corpus, mode.slug, corpus.kinds()[mode.kind], signs, by)
    for index in task.notes:
        search.notes[index].grouped = True


def _known_modes(search: Search, corpus: Corpus) -> dict[str, str]:
    found = {mode.slug: mode.definition for mode in corpus.modes()[:_MOST_MODES_LISTED]}
    return found | {slug: lead.definition for slug, lead in search.leads.items()}


def _clusters(task: Grouping, search: Search, known: dict[str, str]) -> list[_Cluster]:
    """Only the note is compared. With the trace's text, runs of one task would be grouped whatever went wrong."""
    measure, count = best_measure(), len(task.notes)
    cosines = measure.cosines([*(search.notes[index].text for index in task.notes), *known.values()])
    found = []
    for members in clusters(cosines[:count, :count], measure.alike_from):
        likeness = dict(zip(known, cosines[members, count:].mean(axis=0), strict=True))
        nearest = max(likeness, key=likeness.__getitem__, default=None)
        is_near = nearest is not None and likeness[nearest] >= measure.alike_from
        found.append(_Cluster([member + 1 for member in members], nearest if is_near else None))
    return found


def _laid_out(task: Grouping, search: Search, found: Sequence[_Cluster]) -> Iterator[Passage]:
    for cluster in found:
        yield words("\nA cluster" + (f", nearest to {cluster.nearest}:" if cluster.nearest else ":"))
        for number in cluster.numbers:
            note = search.notes[task.notes[number - 1]]
            yield from (words(f"Note {number}{', by a person' * note.is_a_persons}"), data(note.text))


def _validate(task: Grouping, known: set[str], answer: Groups) -> tuple[Groups | None, list[str]]:
    complaints, groups = [], list[Group]()
    free = set(range(1, len(task.notes) + 1))
    for group in answer.groups:
        numbers = [number for number in dict.fromkeys(group.notes) if number in free]
        if not numbers or set(numbers) != set(group.notes):
            complaints.append(f"Each note from 1 to {len(task.notes)} may be in one group, and a group needs a note.")
        if group.name not in known and not (group.new and group.new.definition.strip()):
            complaints.append(f"The group with the notes {numbers} names no mode that exists, so it needs `new`.")
        elif numbers:
            groups.append(replace(group, notes=numbers))
            free -= set(numbers)
    return None if complaints and not groups else Groups(groups), list(dict.fromkeys(complaints))


def _by_similarity(task: Grouping, search: Search, corpus: Corpus) -> Groups:
    """Where the reader gave nothing usable. A new mode then needs two runs, and takes its words from a note."""
    groups = []
    for numbers, nearest in _clusters(task, search, _known_modes(search, corpus)):
        notes = [search.notes[task.notes[number - 1]] for number in numbers]
        title = excerpt(notes[0].text, limit=_TITLE_LENGTH)
        if nearest or len({note.trace for note in notes}) > 1:
            groups.append(
                Group(notes=numbers, name=nearest or title, new=Definition(title=title, definition=notes[0].text))
            )
    return Groups(groups)

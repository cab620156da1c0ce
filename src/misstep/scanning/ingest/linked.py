"""Read files whose runs may lie partly in other files, and read no more of them than is needed.

Each run counts as one file's: the one in which it starts. A file is stale if it has changed, or if its company has:
the files that hold the rest of its runs. Stale files are read with their company, and only their own runs are kept.
Which files a new one is tied to shows only once it is read, so it may be read a second time, with them.
"""

import secrets
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing

import msgspec

from misstep.core.problem import Problem
from misstep.core.trace import Trace, conversation_digest, digest
from misstep.formats import (
    FULL_MARKS,
    ScoreNotes,
    SessionNotes,
    Spool,
    TieNotes,
    Ties,
    likeness,
    number_of,
    read_traces,
    selected,
)
from misstep.scanning.ingest.examining import Examining
from misstep.scanning.ingest.linking import Companies, file_of
from misstep.scanning.ingest.sources import Source, ending_of, state_of
from misstep.scanning.ingest.writer import Again, ScanWriter
from misstep.scanning.readings import Notes, Reading

_Run = tuple[str, Trace]
"""With the name of its file."""


class LinkedReading:
    def __init__(self, sources: Sequence[Source], how: str, writer: ScanWriter, examining: Examining) -> None:
        self._sources = {each.name: each for each in sources}
        self._how, self._writer, self._examining = how, writer, examining
        self._options = examining.packing.options
        # A file that has not settled gets a stamp that it will never have again.
        self._stamps = {each.name: each.stamp(how) or secrets.token_hex(12) for each in sources}
        self._known: dict[str, Reading] = {}
        self._earlier: dict[str, Reading] = {}
        self._notes: dict[str, Notes] = defaultdict(Notes)
        """Of the stale files."""
        self._numbers: dict[str, int] = {}
        self._given: dict[str, set[int]] = defaultdict(set)
        self._last_given_by: dict[int, str] = {}
        self._losses: set[str] = set()

    def read(self) -> None:
        self._recall()
        ties = {name: reading.notes.ties for name, reading in self._earlier.items()}
        companies = Companies(self._stamps, ties)
        stale, to_read = self._stale(companies, set()), set[str]()
        with ExitStack() as waiting:
            runs: Iterable[_Run] = ()
            while not (needed := companies.needed_by(stale)) <= to_read or not stale <= self._notes.keys():
                to_read |= needed
                runs = self._runs(stale, to_read, {n for name in ties.keys() - to_read for n in ties[name].claimed})
                if len(stale) == len(self._sources):
                    break
                waiting.close()
                runs = _set_aside(runs, waiting.enter_context(closing(Spool())))
                ties |= {name: self._notes[name].ties for name in stale}
                companies = Companies(self._stamps, ties)
                stale = self._stale(companies, stale)
            self._known = {name: reading for name, reading in self._known.items() if name not in stale}
            self._store(runs, stale)
        self._report()

    def _recall(self) -> None:
        for name, source in self._sources.items():
            known = self._writer.recall(source.place(), self._stamps[name])
            if reading := known or self._writer.latest(source.place()):
                self._earlier[name] = reading
            if known and all(state and state == state_of(path) for path, state in known.notes.beside.items()):
                self._known[name] = known
        # Twins are tied, so that those of these files are numbered on from those of the files before them, or all anew.
        firsts = dict(sorted((each for known in self._known.values() for each in known.notes.copies), reverse=True))
        self._known = {
            name: known
            for name, known in self._known.items()
            if self._writer.leaves_as_they_were(known.keys, {alike: firsts[alike] for alike, _ in known.notes.copies})
        }

    def _stale(self, companies: Companies, so_far: set[str]) -> set[str]:
        fresh = {name for name, known in self._known.items() if known.notes.company == companies.stamp_of(name)}
        return companies.groups_of(so_far | (self._sources.keys() - fresh))

    def _runs(self, stale: set[str], to_read: set[str], claimed: set[str]) -> Iterator[_Run]:
        """Those of the stale files. The notes on these are whole once the last has been taken."""
        told, problems, options = TieNotes(claimed), list[Problem](), self._options
        beside: dict[str, tuple[int, ...] | None] = {}

        def look_beside(name: str) -> None:
            beside.setdefault(name, state_of(name))

        self._notes = {name: Notes() for name in stale}
        paths = [source.path for name, source in self._sources.items() if name in to_read]
        for trace in read_traces(
            paths, problems.append, options, names_them=False, on_look_beside=look_beside, ties=told
        ):
            if (name := file_of(told.latest, self._sources)) in stale:
                # Where two files hold one run, the later has the last word. Runs with no id are numbered as they come.
                itself = digest(trace.id, conversation_digest(trace.messages)) if trace.id else likeness(trace)
                told.whole(name, itself, trace.session if options.join_sessions else None)
                yield name, trace
        self._sort_by_file(told, problems, beside)

    def _sort_by_file(self, told: TieNotes, problems: list[Problem], beside: dict[str, tuple[int, ...] | None]) -> None:
        for member, ties in told.of.items():
            if (name := file_of(member, self._sources)) in self._notes:
                _add_ties(self._notes[name].ties, ties, name)
        askers: dict[str, str] = {}
        for name, notes in self._notes.items():
            outside = (path for path in notes.ties.asked if path in beside and path not in self._sources)
            notes.beside = {path: beside[path] for path in outside}
            askers |= dict.fromkeys(notes.beside, name)
        for problem in problems:
            if (name := file_of(problem.file, self._sources) or askers.get(problem.file, "")) in self._notes:
                self._notes[name].problems.append(problem)

    def _store(self, runs: Iterable[_Run], stale: set[str]) -> None:
        writer = self._writer
        if self._known:
            with writer.held.writing():
                for known in self._known.values():
                    writer.count_again(known)
        latest = {name: writer.latest(self._sources[name].place()) for name in stale & self._earlier.keys()}
        grown = {name: each for name, each in latest.items() if each and self._has_only_grown(name, each.notes)}
        intact = set(map(number_of, self._sources.keys() - (latest.keys() - grown.keys())))
        again: dict[int, Again] = {}
        for name, (_, before) in grown.items():
            has_lost = before.has_lost_company or not intact.issuperset(before.companions)
            self._losses |= {name} if has_lost else set()
            for number in (*before.ties.parts, *before.ties.wholes):
                again[number] = "perhaps from less" if has_lost else again.get(number, "from more")
        self._take(runs, again)
        if stale and writer.is_open:
            ties = {name: known.notes.ties for name, known in self._known.items()}
            companies = Companies(self._stamps, ties | {name: notes.ties for name, notes in self._notes.items()})
            for name in stale:
                self._describe(name, companies)
            with writer.held.writing():
                for name in stale:
                    self._end(name, companies)
                for name in grown.keys() - self._losses:
                    self._drop_absorbed(name, grown[name])

    def _take(self, runs: Iterable[_Run], again: dict[int, Again]) -> None:
        """`again` has the ids of the traces and sessions that these files had parts of before."""
        files: deque[str] = deque()
        are_scored = any(known.notes.scores.used for known in self._known.values())
        for packed in self._examining.packed(self._selected(runs, files), others_are_scored=are_scored):
            with self._writer.held.writing():
                for packed_run, alike in packed.each():
                    name, how = files.popleft(), again.pop(number_of(packed_run.head.id), None)
                    notes = self._notes[name]
                    key = self._writer.take_run(packed_run, alike, self._reading_of(name), notes, how)
                    self._note_score(packed_run.head, notes.scores)
                    self._given[name].add(key)
                    self._last_given_by[key] = name

    def _reading_of(self, name: str) -> int:
        if name not in self._numbers:
            self._numbers[name] = self._writer.begin(self._sources[name].place(), self._stamps[name])
        return self._numbers[name]

    def _describe(self, name: str, companies: Companies) -> None:
        source, notes = self._sources[name], self._notes[name]
        notes.company, notes.companions = companies.stamp_of(name), list(map(number_of, companies.companions_of(name)))
        notes.how, notes.has_lost_company = self._how, name in self._losses
        notes.size, notes.ending = source.size or 0, ending_of(source.path, source.size or 0)

    def _end(self, name: str, companies: Companies) -> None:
        # A run that a later file of its group has too is held as that one's, and the two are read again together.
        holders = (self._last_given_by[key] for key in self._given[name])
        runs = sum(holder == name or not companies.are_grouped(holder, name) for holder in holders)
        place = self._sources[name].place()
        self._writer.end(self._reading_of(name), place, self._stamps[name], runs, self._notes[name])

    def _selected(self, runs: Iterable[_Run], files: deque[str]) -> Iterator[Trace]:
        """Adds each one's file to `files`."""
        latest, of_sessions = "", dict[str, str]()

        def traces() -> Iterator[Trace]:
            nonlocal latest
            for latest, trace in runs:
                if trace.session and self._options.join_sessions:
                    of_sessions.setdefault(trace.session, latest)
                yield trace

        for trace in selected(traces(), self._options, self._writer.problems.append, lambda _: None):
            files.append(of_sessions.get(trace.session or "", latest))
            yield trace

    def _note_score(self, run: Trace, notes: ScoreNotes) -> None:
        options = self._options
        if options.score is None and options.pass_at is None:
            notes.see(run)
            return
        notes.runs += 1
        if run.outcome:
            notes.use(options.score or next(iter(run.scores)))

    def _has_only_grown(self, name: str, notes: Notes) -> bool:
        """If a file was written afresh, the runs that it gave before are other runs, and are left as they are."""
        return bool(notes.ending) and ending_of(self._sources[name].path, notes.size) == notes.ending

    def _drop_absorbed(self, name: str, earlier: Reading) -> None:
        """A run that is no longer given, though its files have only gained, has become part of another."""
        now, before = self._notes[name], earlier.notes
        # What was added may instead have spoiled the file.
        problems = [each for each in now.problems if each not in before.problems]
        is_spoiled = any(each.line or not (self._given[name] or now.companions[1:]) for each in problems)
        for key in earlier.keys if before.how == self._how and not is_spoiled else ():
            if key not in self._writer.changes:
                self._writer.held.remove([key])

    def _report(self) -> None:
        options = self._options
        sessions, scores = SessionNotes(), ScoreNotes(FULL_MARKS if options.pass_at is None else options.pass_at)
        for name in self._sources:
            notes = self._known[name].notes if name in self._known else self._notes[name]
            self._writer.note(name, notes)
            sessions.add(notes.sessions)
            scores.add(notes.scores)
        self._writer.note(None, Notes(notices=sessions.notices() * (not options.join_sessions) + scores.notices()))


def _set_aside(runs: Iterable[_Run], spool: Spool) -> Iterator[_Run]:
    """Takes them all now, and gives them back when they are asked for."""
    for run in runs:
        spool.add("", msgspec.json.encode(run))
    return (msgspec.json.decode(each, type=_Run) for group in spool for each in spool.records(group))


def _add_ties(ties: Ties, more: Ties, name: str) -> None:
    """What the members of an archive ask of one another is left out, since it is read whole."""
    inside = f"{name}/"
    ties.wholes |= more.wholes
    ties.parts |= more.parts
    ties.offers |= more.offers
    ties.asked |= {each for each in more.asked if not each.startswith(inside)}
    ties.claimed |= {each for each in more.claimed if not each.startswith(inside)}
    ties.listed |= {each for each in more.listed if not f"{each[0]}/".startswith(inside)}

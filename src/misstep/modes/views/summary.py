"""What `scan` prints: the worst modes on one screen."""

import shlex
import textwrap
from collections.abc import Callable

from rich.console import Console
from rich.text import Text

from misstep.core.quotes import readable
from misstep.core.terminal import SEVERITY_STYLES, clipped, print_next
from misstep.core.text import count, one_line
from misstep.modes.mode import Mode, Survey
from misstep.modes.views.friction import friction_lines
from misstep.modes.views.wording import NOT_A_RATE, by_status, cost_of, grading, headline, impact, runs_in

_SHORTEST_SCREEN = 24
_MOST_CARDS = 5
_INDENT = 3
_FEWEST_WORTH_GRADING = 20
_FEWEST_WORTH_A_READER = 5


def print_summary(screen: Console, survey: Survey, options: list[str], reader: Callable[[], str]) -> None:
    """`reader` names a model that could explain more of the runs."""
    known = f" · {survey.already_known:,} already stored" if survey.already_known else ""
    known += f", {survey.regraded:,} with a changed outcome" if survey.regraded else ""
    head = Text.assemble((headline(survey), "bold"), (f" · {grading(survey.counts)}{known}", "dim"))
    top, foot = (
        [*clipped(screen, head, lines=2), *_unexplained(survey, options, reader), Text()],
        [line for note in _notes(survey) for line in clipped(screen, note, lines=2)],
    )
    if survey.one_offs and not survey.modes:
        top.append(Text(f"{count(len(survey.one_offs), 'one-off')}, seen too seldom to call a mode", "yellow"))
    # Two lines are kept for the next command and the shell's prompt.
    room = max(screen.height, _SHORTEST_SCREEN) - len(top) - len(foot) - 2
    listed = survey.modes or survey.one_offs or survey.test_faults
    friction = friction_lines(screen, survey.friction, room // 2 if listed else room) if survey.friction else []
    for line in (*top, *_sections(screen, listed, room - len(friction)), *friction, *foot):
        screen.print(line, soft_wrap=True)
    listed = listed or survey.friction
    print_next(screen, ["modes", "show", listed[0].slug] if listed else ["traces"], options)


def _unexplained(survey: Survey, options: list[str], reader: Callable[[], str]) -> list[Text]:
    left = survey.suspect_unexplained
    if left < _FEWEST_WORTH_A_READER or 2 * left <= survey.suspect:
        return []
    runs = "failed" if survey.counts.graded == survey.counts.runs else "suspect"
    command = one_line(shlex.join(["misstep", "discover", "--model", reader(), *options]))
    said = f"No cause was found for {left:,} of the {survey.suspect:,} {runs} runs. A model can read them:"
    return [Text(said, "yellow"), Text(" " * _INDENT + command, "cyan")]


def _sections(screen: Console, modes: list[Mode], room: int) -> list[Text]:
    """A confirmed mode is already known, so it takes one line and leaves the cards to the proposals."""
    groups = dict(by_status(modes))
    if regressed := groups.get("regressed"):
        back = [Text("Back since its fix", "bold red"), *_mode_lines(screen, regressed, room // 2)]
        back += [Text("Proposed", "yellow")] * (groups.keys() == {"regressed", "proposed"})
        return [*back, *_sections(screen, modes[len(regressed) :], room - len(back))]
    if not (confirmed := groups.get("confirmed")):
        return _mode_lines(screen, modes, room)
    if not (proposed := groups.get("proposed")):
        return [Text("Confirmed", "green"), *_mode_lines(screen, confirmed, room - 1)]
    known = [Text("Confirmed", "green"), *_mode_lines(screen, confirmed, room // 3, most_cards=0)]
    return [*known, Text("Proposed", "yellow"), *_mode_lines(screen, proposed, room - len(known) - 1)]


def _mode_lines(screen: Console, modes: list[Mode], room: int, most_cards: int = _MOST_CARDS) -> list[Text]:
    """Cards for the first modes, and a line each for as many more as fit."""
    lines: list[Text] = []
    carded = 0
    for mode in modes[:most_cards]:
        card = _card(screen, carded + 1, mode)
        if carded and len(lines) + len(card) + min(len(modes) - carded - 1, 3) * 2 > room:
            break
        lines += card
        carded += 1
    rest = list(enumerate(modes, 1))[carded:]
    fitting = len(rest) if len(lines) + len(rest) < room else max(room - len(lines) - 2, 0)
    # A catastrophe is shown even where milder but commoner modes would crowd it out.
    shown = sorted(sorted(rest, key=lambda entry: "catastrophic" not in entry[1].impacts)[:fitting])
    spare = room - len(lines) - len(rest) - 1
    for rank, mode in shown:
        title = _title_lines(screen, rank, mode, may_wrap=spare > 0)
        lines, spare = lines + title, spare - len(title) + 1
    if hidden := len(rest) - len(shown):
        lines.append(Text(f"{'':{_INDENT}}and {hidden} more, which `misstep modes` lists", "dim"))
    return [*lines, Text()] if rest else lines


def _title_lines(screen: Console, rank: int, mode: Mode, *, may_wrap: bool = True) -> list[Text]:
    worst = mode.impacts.get("catastrophic", 0) * (mode.impact != "catastrophic")
    alarm = (f"  {worst:,} catastrophic" * bool(worst), "bold red")
    tally = Text.assemble(
        alarm, f"  {mode.runs:,} of {mode.of:,}  ", (f"{mode.severity:>8}", SEVERITY_STYLES[mode.severity])
    )
    words, width = one_line(mode.title), screen.width - len(tally)
    first = textwrap.wrap(words, max(width - _INDENT, 1))[0] if may_wrap and words else words
    title = Text.assemble(f"{rank:<{_INDENT}}", (first, "bold"))
    title.truncate(width, overflow="ellipsis", pad=True)
    rest = words.removeprefix(first).strip()
    return [title + tally, *(clipped(screen, Text(rest, "bold"), lines=1, indent=_INDENT) if rest else ())]


def _card(screen: Console, rank: int, mode: Mode) -> list[Text]:
    evidence = mode.evidence[0]
    where = f"{mode.side} fault, {impact(mode)} · step {evidence.step} of {one_line(evidence.trace)} · {mode.slug}"
    where += f" · wasted {spent}" if (spent := cost_of(mode)) else ""
    quote = f"“{one_line(readable(evidence))}”" if evidence.quote else "(nothing)"
    parts = (
        (Text(where, "dim"), 3),
        (Text(quote, "italic"), 1),
        (Text(one_line(evidence.explanation)), 2),
        (Text.assemble(("Fix: ", "green"), one_line(mode.fix)), 2),
    )
    body = [line for text, lines in parts for line in clipped(screen, text, lines=lines, indent=_INDENT)]
    return [*_title_lines(screen, rank, mode), *body, Text()]


def _notes(survey: Survey) -> list[Text]:
    beside = [
        count(len(survey.one_offs), "one-off") if survey.modes and survey.one_offs else "",
        f"{count(runs_in(survey.test_faults), 'run')} spoiled by the test" if survey.test_faults else "",
        f"{len(survey.unexplained):,} failed and unexplained" if survey.unexplained else "",
        f"{len(survey.grader_misses):,} passed despite a failure" if survey.grader_misses else "",
        count(len(survey.doubtful_items), "doubtful task") if survey.doubtful_items else "",
    ]
    notes = [Text.assemble(("Also: ", "bold"), ", ".join(filter(None, beside)))] if any(beside) else []
    if survey.problems:
        notes.append(Text(f"Not read: {count(len(survey.problems), 'part')} of the input, as warned above", "yellow"))
    for each in survey.gaps[:2]:
        gap = f"{each.gap.what.partition(', so ')[0].rstrip('.')}. {each.gap.remedy}"
        notes.append(Text.assemble((f"Gap in {count(each.runs, 'run')}: ", "bold"), one_line(gap)))
    are_sessions = any(mode.project for mode in survey.every_mode)
    if not (survey.counts.graded or are_sessions) and survey.counts.runs >= _FEWEST_WORTH_GRADING:
        notes.append(Text("If a grader scored these runs, add --outcomes FILE to find more.", "dim"))
    return [
        *notes,
        Text(
            NOT_A_RATE if survey.modes or survey.friction else "No finding does not mean that a run succeeded.", "dim"
        ),
    ]

"""What `judge` prints."""

from collections import Counter
from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from misstep.core.quotes import readable
from misstep.core.terminal import print_fields, print_indented, print_next
from misstep.core.text import count, one_line
from misstep.judge.results import Estimate
from misstep.llm import Spend
from misstep.modes import Judgement, verdict

_MOST_SHOWN = 40
_STYLES = {"genuine": "red", "pass": "green"}


def spending(spend: Spend) -> str:
    cost = "" if spend.cost is None else f" · ${spend.cost:,.{2 if spend.cost >= 1 else 4}f}"
    return f"{count(spend.calls, 'call')} · {spend.input_tokens:,} tokens in, {spend.output_tokens:,} out{cost}"


def print_judgements(screen: Console, judgements: Sequence[Judgement], options: list[str]) -> None:
    tally = ", ".join(f"{runs:,} {label}" for label, runs in Counter(map(_label, judgements)).most_common())
    screen.print(Text.assemble((f"{count(len(judgements), 'run')}: {tally}", "bold")))
    ordered = sorted(judgements, key=lambda each: (each.diagnosis is None, each.status != "judged"))
    for each in ordered[:_MOST_SHOWN]:
        root = each.diagnosis
        where = f" · step {root.step} · {root.cause} · {root.side} fault, {root.impact}" if root else ""
        where = f" · step {root.step}" if root and each.question else where
        screen.print()
        head = ((one_line(each.id), "bold"), "  ", (_label(each), _STYLES.get(each.verdict, "yellow")), (where, "dim"))
        screen.print(Text.assemble(*head))
        parts = [(Text(f"“{one_line(readable(each.finding))}”", "italic"), 1)] if each.finding else []
        parts.append((Text(one_line(each.explanation)), 3))
        parts += [(Text.assemble(("Fix: ", "green"), one_line(root.fix)), 2)] if root and not each.question else []
        parts += [(Text(f"Votes: {', '.join(map(_label, each.votes))}", "dim"), 1)] * bool(each.votes)
        for text, lines in parts:
            print_indented(screen, text, lines)
    screen.print()
    if len(ordered) > _MOST_SHOWN:
        screen.print(Text(f"and {len(ordered) - _MOST_SHOWN:,} more. --json prints them all.", "dim"))
    causes = Counter(each.diagnosis.cause for each in judgements if each.diagnosis and not each.question)
    if recurring := ", ".join(f"{cause} in {runs}" for cause, runs in causes.most_common() if runs > 1):
        print_fields(screen, ("Recurring", f"{recurring}. `misstep discover` makes modes and rules of these."))
    screen.print(Text("These are a judge's proposals, on runs that were chosen on purpose. They give no rate.", "dim"))
    print_next(screen, ["agreement"] if ordered[0].votes else ["show", ordered[0].id], options)


def _label(judgement: Judgement) -> str:
    if judgement.status != "judged":
        return judgement.status.replace("_", " ")
    return judgement.answer or verdict(judgement.verdict)


def print_estimates(screen: Console, estimates: Sequence[Estimate]) -> None:
    for each in estimates:
        spend = Spend(each.calls, each.input_tokens, each.output_tokens, each.cost)
        print_fields(
            screen,
            ("Model", each.model),
            ("Sends to", each.address),
            ("About", spending(spend)),
            ("Cached", f"{count(each.cached, 'more call')}, at no cost" if each.cached else None),
            ("Cost", "Unknown. Give --price IN,OUT." if each.cost is None else None),
        )
        screen.print()
    caveat = "Reasoning, and answers that are sent back, cost more. --budget is a hard limit."
    screen.print(Text(f"Nothing was sent. {caveat if estimates else 'A coding agent costs misstep nothing.'}", "dim"))

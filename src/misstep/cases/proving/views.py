"""What `prove` and `probe` print."""

from rich.console import Console
from rich.text import Text

from misstep.core.terminal import clipped, print_fields, print_next, table
from misstep.core.text import count, one_line
from misstep.modes import Probing, Proof, proved
from misstep.review import percent

_STYLES = {"proven": "green", "refuted": "red", "inconclusive": "yellow"}
_STOPS = {
    "budget": "The budget of calls was reached.",
    "nothing_new": "The last probes showed nothing new.",
    "exhausted": "Every perturbation was tried.",
}


def print_proof(screen: Console, proof: Proof) -> None:
    about = one_line(f"{proof.target} · {count(proof.calls, 'call')}")
    screen.print(Text.assemble((proof.mode, "bold"), (f" · {about}", "dim")))
    grid = table("condition", "failed", "95% interval", "")
    for arm in (proof.control, *proof.interventions):
        interval = f"{percent(arm.low)} to {percent(arm.high)}"
        result = Text(arm.result, _STYLES[arm.result]) if arm.result else Text("control", "dim")
        grid.add_row(Text(one_line(arm.name)), f"{arm.failures} of {arm.of}", interval, result)
    screen.print()
    screen.print(grid)
    screen.print()
    smallest = None
    if small := proof.shrunk:
        steps = ", ".join(map(str, small.steps))
        smallest = f"{len(small.steps)} of {count(small.of, 'message')} of {small.trace} still fail: steps {steps}."
    print_fields(
        screen,
        ("Result", Text(proved(proof), _STYLES[proof.result])),
        ("Suspected", proof.suspected if proof.cause not in (None, proof.suspected) else None),
        ("Recurs", proof.reproducibility),
        ("Smallest", smallest),
    )


def print_probing(screen: Console, report: Probing, options: list[str]) -> None:
    new = sum(each.new for each in report.found)
    about = f" · {count(report.calls, 'call')}"
    screen.print(
        Text.assemble((f"{count(new, 'new cause')} in {count(report.probes, 'probe')}", "bold"), (about, "dim"))
    )
    for each in report.found:
        screen.print()
        mark = ("  new", "bold red") if each.new else ("  also in recorded runs", "dim")
        screen.print(Text.assemble((one_line(each.title), "bold"), mark))
        where = f"{count(each.probes, 'probe')}, under {', '.join(each.under)} · {each.trace}"
        for text in (Text(one_line(where), "dim"), Text(f"“{one_line(each.quote)}”", "italic")):
            screen.print(*clipped(screen, text, indent=3), soft_wrap=True)
    screen.print()
    print_fields(
        screen,
        ("Stopped", _STOPS[report.stopped]),
        ("Crashes", f"{len(report.errors):,}. The first: {report.errors[0]}" if report.errors else None),
        (
            "Unfinished",
            f"{report.unfinished:,} ended on a call that the recording lacks." if report.unfinished else None,
        ),
        ("Dropped", f"{count(report.dropped_requests, 'unrealistic request')}." if report.dropped_requests else None),
    )
    screen.print(Text("These runs are generated. They show what can happen, and enter no rate.", "dim"))
    if report.found:
        print_next(screen, ["show", report.found[0].trace], options)

"""What `discover` prints: the method, the yield, the modes and why it stopped."""

from rich.console import Console
from rich.text import Text

from misstep.core.terminal import print_fields, print_next, table
from misstep.core.text import count, one_line
from misstep.judge.search.records import LeadReport, Plan, SearchReport, Stop

_IDS_NAMED = 5
_DRAWS = {"suspected": "suspected", "diverse": "diverse", "random": "at random", "check": "to check a rule"}
_STOPS: dict[Stop | None, str] = {
    "max_runs": "It read as many runs as it was allowed.",
    "no_new_modes": "The last batches brought no new mode.",
    "all_read": "No unread run is left, other than copies and empty ones.",
    "policy_done": "The policy's rules have been drafted and checked.",
    "unusable": "No answer in the last batch could be used. Try a stronger model.",
    "budget": "The next call could have passed the budget, so the search is unfinished.",
    "unreachable": "The model could not be reached, so the search is unfinished.",
    "cancelled": "It was cancelled, so the search is unfinished.",
    None: "It has not stopped.",
}
_KEY = (
    "Agreed counts the hits that were checked blind, and noted those that the rule was written from. Missed counts "
    "the other runs that were read. All flatter a revised rule. A rule runs once two hits bear it out, or the policy "
    "and one. `modes` counts a run only under its earliest failure, and lists rare modes with --all."
)
_CAUGHT_BY = {"rule": "rule", "note": "rule, as a note", "draft": "draft, not run", "question": "question"}


def stop_rule(plan: Plan, *, has_budget: bool = False) -> str:
    dry = f"{plan.stop_after} batch{'es' * (plan.stop_after > 1)} of {plan.batch} with no new mode"
    second = "the policy's rules checked" if plan.policy == "only" else dry
    return f"Stop at {count(plan.max_runs, 'run')} read, or {second}{', or the budget' * has_budget}."


def why_it_stopped(report: SearchReport) -> str:
    said = [_STOPS[report.stopped]]
    if report.new_modes and report.new_modes[-1]:
        said.append("The last batch still brought a new mode, so expect more.")
    if 0 < report.examined < report.population:
        share = 1 - 0.05 ** (1 / report.examined)
        said.append(
            f"This is not saturation: {count(report.examined, 'run')}, even if all were random, could miss a mode "
            f"that is in {share:.0%} of the runs."
            if share >= 0.01
            else "A rare mode may still have been missed."
        )
    return " ".join(said)


def print_search(screen: Console, report: SearchReport, options: list[str]) -> None:
    drawn = ", ".join(f"{runs} {_DRAWS[reason]}" for reason, runs in report.drawn.items())
    by_people = f", {report.notes_by_people} of them by people" * bool(report.notes_by_people)
    grouped = f" {count(report.notes, 'note')}{by_people}, first grouped by {report.similarity}." * bool(
        report.similarity
    )
    named = ", ".join(report.set_aside[:_IDS_NAMED])
    aside = f"{count(len(report.set_aside), 'run')} with text addressed to a judge: {named}"
    print_fields(
        screen,
        ("Question", report.plan.question),
        (
            "Method",
            f"{report.reader} took notes with no rubric, drafted rules, and read their hits and misses.{grouped}",
        ),
        (
            "Examined",
            f"{report.examined:,} of {count(report.population, 'run')}"
            + f" ({report.scope})" * bool(report.scope)
            + f": {drawn}" * bool(drawn),
        ),
        (
            "Not assessed",
            f"{count(report.not_assessed, 'more run')} got no usable answer." if report.not_assessed else None,
        ),
        ("Set aside", aside if report.set_aside else None),
        (
            "Yield",
            f"{report.showed_failure:,} of those showed a failure. Most were chosen on purpose, so this is not a rate.",
        ),
        ("New modes", ", ".join(f"{new} in batch {batch}" for batch, new in enumerate(report.new_modes, 1))),
        ("Stopped", why_it_stopped(report)),
    )
    if not (found := [lead for lead in report.leads if lead.seen_in or (lead.agreement and lead.agreement.hits)]):
        screen.print(Text("\nThe reader found no new mode.", "dim"))
    else:
        grid = table("caught by", "hits", "agreed", "missed", "proposed mode")
        for lead in found:
            grid.add_row(
                _CAUGHT_BY[lead.caught_by],
                *_figures(lead),
                Text.assemble(one_line(lead.title), (f"\n{lead.slug}", "dim")),
            )
        screen.print()
        screen.print(grid)
        screen.print(Text(_KEY, "dim"))
    if idle := len(report.leads) - len(found):
        screen.print(Text(f"{count(idle, 'more draft')} hit no run. `misstep rules` lists them.", "dim"))
    screen.print(Text("These are a model's hypotheses until a person has reviewed them.", "dim"))
    print_next(screen, ["modes"], options)


def _figures(lead: LeadReport) -> tuple[str, str, str]:
    if (seen := lead.agreement) is None:
        return f"{lead.seen_in} read", "", ""
    tallies = [f"{seen.agreed} of {seen.read}"] * bool(seen.read)
    tallies += (f"{runs} {label}" for runs, label in ((seen.harmless, "harmless"), (seen.noted, "noted")) if runs)
    return (
        f"{seen.hits:,}",
        "\n".join(tallies) or "unread",
        f"{seen.missed} of {seen.others_read}" * bool(seen.others_read),
    )

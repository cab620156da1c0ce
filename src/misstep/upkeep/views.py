"""What a store holds, for a terminal."""

from rich.console import Console

from misstep.core.terminal import print_fields
from misstep.core.text import count, printable
from misstep.upkeep.tables import Forgotten, Holdings
from misstep.upkeep.transfer.lines import Exported, Imported


def print_holdings(screen: Console, held: Holdings) -> None:
    days = " to ".join(dict.fromkeys(time[:10] for time in (held.first, held.last) if time))
    from_people = ((held.labels, "label"), (held.decisions, "decision"), (held.samples, "sample"), (held.cases, "case"))
    print_fields(
        screen,
        ("Store", held.store),
        ("Size", f"{held.bytes / 1e6:,.1f} MB, format {held.format}"),
        ("Runs", f"{held.runs:,}, from {days}" if days else "none"),
        ("Spared", f"{held.spared:,} of them, kept only for a label or a case" if held.spared else None),
        ("Waiting", f"{count(held.waiting, 'live trace')}, which `misstep serve` analyses" if held.waiting else None),
        ("Sound", count(held.recordings, "recording") if held.recordings else None),
        ("Review", ", ".join(count(*each) for each in from_people)),
    )


def what_was_forgotten(done: Forgotten) -> str:
    forgot, kept = ("Would forget", "Would keep") if done.dry_run else ("Forgot", "Kept")
    spared = f" {kept} {count(done.spared, 'run')} that a label or a case rests on." * bool(done.spared)
    ended = f" That ends {count(done.readings_ended, 'unfinished reading')} by a judge." * bool(done.readings_ended)
    return f"{forgot} {count(done.forgotten, 'run')}, leaving {done.left:,}.{spared}{ended}"


def what_was_exported(done: Exported, file: str) -> str:
    return f"Wrote {_counted(done) or 'an empty export'} to {printable(file)}."


def what_was_imported(done: Imported) -> str:
    left = f" Left out {count(len(done.left_out), 'line')}: keep the file, and import it again once they fit."
    return f"Stored {_counted(done) or 'nothing new'}.{left * bool(done.left_out)}"


def _counted(done: Exported | Imported) -> str:
    things = ("label", "retraction", "skip", "decision", "rule", "sample", "judgement", "proof")
    return ", ".join(count(number, thing) for thing in things if (number := getattr(done, f"{thing}s", 0)))

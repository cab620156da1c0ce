"""How many planted faults of timing the voice checks find in synthesised calls, and what they find in clean ones.

    python benchmarks/voice.py [--calls N] [--set held-out|development] [--misses]

Needs the audio extra and espeak-ng. Each call goes through `scan` and `attach`, which is not told the agent's channel.
A fault is found if a standing finding of its kind has both its start and its end within 200 ms of the truth.
"""

import argparse
import json
import shutil
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from calls import DEVELOPMENT, HELD_OUT, KINDS, Call, Cast, Event, synthesise

import misstep
from misstep.core.finding import Finding
from misstep.scanning.attaching import attach

TOLERANCE = 0.2
_FAULTS_PER_CALL = 3


def calls_of(cast: Cast, count: int) -> Iterator[Call]:
    """So many with faults, and as many with none."""
    for number in range(count):
        faults = [KINDS[(_FAULTS_PER_CALL * number + each) % len(KINDS)] for each in range(_FAULTS_PER_CALL)]
        yield synthesise(cast, 2 * number, faults)
        yield synthesise(cast, 2 * number + 1, [])


def miss_of(event: Event, findings: Sequence[Finding]) -> float:
    """By how many seconds the nearest finding of its kind is out, at the worse of its two ends."""
    timings = (each.timing for each in findings if each.kind == event.kind and each.stands)
    return min((max(abs(t.start - event.start), abs(t.end - event.end)) for t in timings), default=float("inf"))


def is_invented(finding: Finding, events: Sequence[Event]) -> bool:
    """Notes count too."""
    timing = finding.timing
    return not any(e.kind == finding.kind and e.start < timing.end and e.end > timing.start for e in events)


def share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / whole:.1%})" if whole else "none"


def measure(calls: Iterator[Call], *, misses: bool) -> None:
    planted, found, invented, totals, errors = Counter(), Counter(), Counter(), Counter(), []
    for call in calls:
        with TemporaryDirectory() as folder:
            store, sound = Path(folder, "store.db"), Path(folder, f"{call.trace['id']}.wav")
            Path(folder, "call.json").write_text(json.dumps(call.trace))
            sound.write_bytes(call.wav)
            misstep.scan(Path(folder, "call.json"), store=store)
            began = time.process_time()
            (heard,) = attach(sound, store=store)
        group = "faulty" if call.events else "clean"
        totals.update({"spent": time.process_time() - began, "heard": heard.duration, f"{group} s": heard.duration})
        totals.update({group: 1, "channel": heard.agent_channel == call.agent_channel})
        for event in call.events:
            errors.append(miss := miss_of(event, heard.findings))
            for row in ("all", event.kind, *call.conditions):
                planted[row] += 1
                found[row] += miss <= TOLERANCE
            if misses and miss > TOLERANCE:
                print(f"missed by {miss:.2f}: {call.trace['id']} {event} {call.conditions}")
        for finding in (each for each in heard.findings if is_invented(each, call.events)):
            invented[group] += 1
            if misses:
                print(f"invented: {call.trace['id']} {finding.kind} {finding.explanation} {call.conditions}")
    print(f"Planted faults found within {TOLERANCE * 1000:.0f} ms")
    for row in ("all", *KINDS, *sorted(planted.keys() - {"all", *KINDS})):
        print(f"  {row:32} {share(found[row], planted[row])}")
    print(f"Median error, at the worse end: {sorted(errors)[len(errors) // 2] * 1000:.0f} ms")
    for group in ("clean", "faulty"):
        size = f"{totals[group]} {group} calls ({totals[f'{group} s'] / 60:.0f} minutes)"
        print(f"Findings where nothing was planted, in {size}: {invented[group]}")
    print(f"Agent's channel told rightly: {share(totals['channel'], totals['clean'] + totals['faulty'])}")
    print(f"Speed: {totals['heard'] / totals['spent']:.0f} seconds of call for each second of one core")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--calls", type=int, default=100, help="how many with faults, and how many without")
    parser.add_argument("--set", choices=["held-out", "development"], default="held-out")
    parser.add_argument("--misses", action="store_true", help="list each miss and each false finding")
    options = parser.parse_args()
    if not shutil.which("espeak-ng"):
        parser.error("espeak-ng is not on PATH.")
    measure(calls_of(HELD_OUT if options.set == "held-out" else DEVELOPMENT, options.calls), misses=options.misses)


if __name__ == "__main__":
    main()

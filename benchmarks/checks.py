"""Each check's hits and precision on labelled public runs, with the outcomes hidden from the scan.

    python benchmarks/checks.py [SET...] [--data DIR]

A hit is a run with an unrecovered finding of that check. Precision is the share of hits that the set's grader
failed, so a real fault that the grader does not look for counts against it.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path

import misstep

SETS = ["dojo", "tau", "tau2", "terminal", "swe", "fever", "sql"]


def share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / whole:.1%})" if whole else "none"


def measure(data: Path, name: str) -> None:
    lines = (data / f"{name}.labels.jsonl").read_text(encoding="utf-8").splitlines()
    failed = {label["id"]: label["failed"] for label in map(json.loads, lines)}
    found = misstep.scan(data / f"{name}.jsonl.gz")
    hits: dict[tuple[str, str], set[str]] = defaultdict(set)
    for trace in found.traces:
        for finding in trace.findings:
            if not finding.recovered:
                hits[finding.standing, finding.kind].add(trace.id)

    failures = sum(failed.values())
    passes = len(failed) - failures
    in_a_mode = [failed[trace.id] for trace in found.traces if trace.modes]
    print(f"\n{name}: {len(found.modes)} modes, base rate {failures / len(failed):.2f}")
    print(f"  failed runs in a mode:  {share(sum(in_a_mode), failures)}")
    print(f"  passing runs in a mode: {share(in_a_mode.count(False), passes)}")
    print(f"  {'check':30} {'standing':10} {'hits':>5} {'failed':>7} {'passed':>7} {'precision':>10}")
    for (standing, kind), runs in sorted(hits.items(), key=lambda item: (item[0][0], -len(item[1]), item[0][1])):
        bad = sum(failed[run] for run in runs)
        print(f"  {kind:30} {standing:10} {len(runs):5} {bad:7} {len(runs) - bad:7} {bad / len(runs):10.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--data", type=Path, default=Path(__file__).resolve().parents[2] / "shared" / "data")
    options = parser.parse_args()
    if not options.data.is_dir():
        parser.error(f"the labelled runs are not in {options.data}. Name their folder with --data.")
    for name in options.sets:
        measure(options.data, name)


if __name__ == "__main__":
    main()

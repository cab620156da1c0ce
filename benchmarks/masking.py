"""How many of the public runs' values are masked: `python benchmarks/masking.py [--show]`.

A value is an identifier, a number or a path, counted once for each run that holds it.
"""

import re
import sys

from labelled import DATA

import misstep
from misstep.core.masking.gate import Secrets

VALUE = re.compile(r"[\w./#@-]*[\d/][\w./#@-]*")


def values(trace):
    return {
        word for step in trace.messages for text in step.texts() for word in text.split() if VALUE.search(word[:200])
    }


if __name__ == "__main__":
    print(f"{'set':16}{'runs':>6}{'with any':>10}{'values':>12}{'masked':>8}{'in 1,000':>10}")
    totals = [0, 0]
    for file in sorted(DATA.glob("*.jsonl.gz")):
        runs = touched = held = masked = 0
        found = {}
        for trace in misstep.convert(file):
            secrets, own = Secrets.of(trace), values(trace)
            runs, touched, held = runs + 1, touched + bool(secrets), held + len(own)
            masked += len(own - values(secrets.hide(trace))) if secrets else 0
            found |= secrets.labels
        totals = [totals[0] + held, totals[1] + masked]
        print(
            f"{file.name.partition('.')[0]:16}{runs:6,}{touched:10,}{held:12,}{masked:8,}{1000 * masked / held:10.2f}"
        )
        for value, label in found.items() if "--show" in sys.argv else ():
            print(f"    {label}: {value[:70]!r}")
    print(f"{'all':32}{totals[0]:12,}{totals[1]:8,}{1000 * totals[1] / totals[0]:10.2f}")

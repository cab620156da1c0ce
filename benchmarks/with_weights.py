"""The command line, with other weights than the shipped ones.

    python benchmarks/with_weights.py WEIGHTS.json COMMAND...

The file holds `risk` or `roots`, or both. scores.py passes this to the scorer as its `--command`.
"""

import json
import sys
from pathlib import Path

from misstep.baseline.risk import weights as risk
from misstep.cli import main
from misstep.modes.suspects import weights as roots

if __name__ == "__main__":
    given = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    for name, module in (("risk", risk), ("roots", roots)):
        if name in given:
            module.shipped_weights = lambda name=name: given[name]
    main(sys.argv[2:])

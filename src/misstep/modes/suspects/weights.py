"""What each cue counts for. `benchmarks/fit_roots.py --write` makes the file."""

from functools import cache
from importlib.resources import files

import msgspec


@cache
def shipped_weights() -> dict[str, float]:
    return msgspec.json.decode(files(__package__).joinpath("weights.json").read_bytes(), type=dict[str, float])

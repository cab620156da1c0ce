"""The weights that benchmarks/fit_risk.py fitted."""

import json
from functools import cache
from importlib.resources import files


@cache
def shipped_weights() -> dict[str, float]:
    """In log-odds for each signal, with the `intercept`."""
    weights: dict[str, float] = json.loads(files(__package__).joinpath("weights.json").read_text(encoding="utf-8"))
    return weights

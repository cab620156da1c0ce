"""The facets of a diagnosis, and the one crosswalk that ties them together.

Interactions are from Raj et al., "Model or Harness?" (arXiv 2607.28802). Modules are Braintrust's names;
categories and fix vectors are Wind Tunnel's.
"""

import csv
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import Literal

import msgspec
from msgspec import Struct

Verdict = Literal["pass", "genuine", "bad_item", "harness_error", "label_problem", "unsure"]
Side = Literal["model", "harness", "environment", "grader", "user", "unknown"]
Module = Literal["memory", "reflection", "planning", "action", "retrieval", "tool_interface"]
Impact = Literal["loud", "partial", "silent", "catastrophic"]
Severity = Literal["low", "medium", "high", "critical"]
Effect = Literal["read", "draft", "internal_update", "external_send", "destructive"]
Category = Literal[
    "tool_affordance",
    "clarification",
    "policy",
    "memory",
    "template_corruption",
    "planning",
    "recovery",
    "model_capacity",
    "sampler_variance",
    "side_effect_safety_violation",
    "unknown",
]

IMPACT_WEIGHTS: dict[Impact, int] = {"loud": 1, "partial": 2, "silent": 3, "catastrophic": 10}

FIX_VECTORS: dict[Category, str | None] = {
    "tool_affordance": "edit_soul_md",
    "clarification": "edit_soul_md",
    "policy": "add_policy",
    "memory": "add_memory_rule",
    "template_corruption": "fix_serializer",
    "planning": "edit_soul_md",
    "recovery": "add_recovery_prompt",
    "model_capacity": "route_to_stronger_model",
    "sampler_variance": "adjust_sampler",
    "side_effect_safety_violation": "add_policy",
    "unknown": None,
}

FIX_VECTOR_LABELS = {
    "edit_soul_md": "edit the system prompt",
    "edit_tool_description": "edit the tool's description",
    "add_policy": "add a policy",
    "add_memory_rule": "add a memory rule",
    "fix_serializer": "fix how messages are built",
    "add_recovery_prompt": "add a recovery instruction",
    "route_to_stronger_model": "use a stronger model",
    "adjust_sampler": "adjust the sampler",
}

_SEVERITIES: dict[Impact, tuple[Severity, Severity]] = {
    # impact: (its effects can be undone, they cannot)
    "loud": ("low", "medium"),
    "partial": ("medium", "high"),
    "silent": ("high", "high"),
    "catastrophic": ("high", "critical"),
}


class Pattern(Struct, frozen=True):
    """A row of the crosswalk: one way to fail, with its facets."""

    pattern: str
    side: Side
    category: Category
    impact: Impact
    meaning: str
    interaction: str | None = None
    module: Module | None = None

    @property
    def fix_vector(self) -> str | None:
        if self.category == "tool_affordance" and self.module == "tool_interface":
            return "edit_tool_description"
        return FIX_VECTORS[self.category]


@cache
def crosswalk() -> dict[str, Pattern]:
    lines = files(__package__).joinpath("crosswalk.tsv").read_text(encoding="utf-8").splitlines()
    rows = ({key: value for key, value in row.items() if value} for row in csv.DictReader(lines, delimiter="\t"))
    return {row["pattern"]: msgspec.convert(row, Pattern) for row in rows}


def worst(impacts: Iterable[Impact]) -> Impact:
    return max(impacts, key=IMPACT_WEIGHTS.__getitem__)


def severity(impact: Impact, *, irreversible: bool) -> Severity:
    return _SEVERITIES[impact][irreversible]

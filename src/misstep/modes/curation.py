"""What people have decided about modes, and what replays have shown of them."""

import re
from collections.abc import Collection, Mapping, Sequence

from misstep.core.finding import Kind
from misstep.core.taxonomy import Severity, Side
from misstep.core.trace import digest
from misstep.modes.mode import Decision, Mode, Status
from misstep.modes.proof import Proof

_STATUSES: dict[str, Status] = {
    "confirm": "confirmed",
    "fixed": "confirmed",
    "reject": "rejected",
    "reopen": "proposed",
}
_LONGEST_SLUG = 80


class Curation:
    """The decisions, played in order."""

    def __init__(
        self,
        decisions: Sequence[Decision] = (),
        last_seen: Mapping[str, Mode] | None = None,
        proofs: Sequence[Proof] = (),
    ) -> None:
        self.decisions = decisions
        self.last_seen = last_seen or {}
        """Each decided mode as it then stood, for when no run shows it any more."""
        self.titles: dict[str, str] = {}
        self.severities: dict[str, Severity] = {}
        self.proofs = {proof.mode: proof for proof in proofs}
        """The latest for each mode. What a person sets comes before it."""
        self.sides: dict[str, Side] = {slug: p.pattern.side for slug, p in self.proofs.items() if p.pattern}
        self.fixes: dict[str, Decision] = {}
        """For each mode that stands as fixed, the latest decision to say so."""
        self.first_fixed: dict[str, str] = {}
        """When each mode was first said to be fixed."""
        self.moves: list[Decision] = []
        """The merges and splits in force."""
        self.slugs = {slug for each in decisions for slug in (each.mode, each.into) if slug}
        self._statuses: dict[str, Status] = {}
        for decision in decisions:
            self._play(decision)

    def status(self, slug: str) -> Status:
        return self._statuses.get(slug, "proposed")

    def history(self, slug: str) -> list[Decision]:
        return [each for each in self.decisions if slug in (each.mode, each.into)]

    def destination(self, slug: str, splits: Collection[int] = ()) -> str:
        """Where a cause ends up, in a run of which the splits with these numbers hold."""
        for move in self.moves:
            if move.mode == slug and move.into and (move.action == "merge" or move.number in splits):
                slug = move.into
        return slug

    def decided_beyond(self, shown: Collection[str]) -> list[str]:
        """The confirmed and rejected modes that are not among those that runs show."""
        unmerged = (slug for slug in self.last_seen if self.destination(slug) == slug)
        return [slug for slug in unmerged if self.status(slug) != "proposed" and slug not in shown]

    def former_causes(self, kinds: Mapping[str, Kind]) -> dict[str, str]:
        """From a cause to the decided mode that held it under another slug, for the modes of these kinds."""
        whole = self.slugs - {each.into for each in self.decisions if each.action == "split"}
        decided = (mode for slug, mode in self.last_seen.items() if mode.kind in kinds and slug in whole)
        held = {kinds[mode.kind].slug_for(tool, None): mode.slug for mode in decided for tool in mode.tools}
        return {cause: slug for cause, slug in held.items() if cause not in self.slugs}

    def _play(self, decision: Decision) -> None:
        slug = decision.mode
        if decision.action in _STATUSES:
            self._statuses[slug] = _STATUSES[decision.action]
        if decision.action == "fixed":
            self.fixes[slug] = decision
            self.first_fixed.setdefault(slug, decision.at)
        if decision.action in ("reject", "reopen", "merge"):
            self.fixes.pop(slug, None)
        if decision.action == "reopen":
            self.moves = [move for move in self.moves if (move.action, move.mode) != ("merge", slug)]
        if decision.into:
            self.moves.append(decision)
        if decision.action == "split" and decision.into:
            self._statuses[decision.into], slug = self.status(slug), decision.into
        self.titles |= {slug: decision.title} if decision.title else {}
        self.severities |= {slug: decision.severity} if decision.severity else {}
        self.sides |= {slug: decision.side} if decision.side else {}


def slug_from(title: str) -> str:
    """
    >>> slug_from("Refunds the wrong amount!"), slug_from("返金の誤り")
    ('refunds-the-wrong-amount', 'mode-fa99')
    """
    slug = re.sub(r"[^a-z0-9_]+", "-", title.lower()).strip("-_")
    if slug and len(slug) <= _LONGEST_SLUG and re.fullmatch(r"[\w\s'.,!-]*", title, re.ASCII):
        return slug
    return f"{slug[:_LONGEST_SLUG].rstrip('-') or 'mode'}-{digest(title.casefold())[:4]}"

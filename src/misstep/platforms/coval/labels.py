"""People's annotations as labels. A metric can ask anything, so only the user can say what its values mean."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import get_args

from misstep.core.errors import MisstepError
from misstep.core.label import Label
from misstep.core.taxonomy import Verdict
from misstep.platforms.client import Json

# Where one person's answers to several metrics differ, the first of these stands.
_PRECEDENCE: tuple[Verdict, ...] = ("bad_item", "harness_error", "genuine", "label_problem", "unsure")


class LabelMapping:
    def __init__(self, given: Mapping[str, Mapping[str, str]]) -> None:
        """`given` has, for each metric's id, the verdict that each value stands for."""
        self._verdicts = {
            metric: {_plain(value): verdict for value, verdict in values.items()} for metric, values in given.items()
        }
        for verdict in (each for values in given.values() for each in values.values()):
            if verdict not in get_args(Verdict):
                raise MisstepError(f"{verdict} is not a verdict. Choose from {', '.join(get_args(Verdict))}.")
        self.unmapped: set[str] = set()
        """Answers to a named metric that were given no meaning."""

    def labels(self, trace: str, annotations: Sequence[Json]) -> Iterator[Label]:
        """One for each reviewer. A pass needs a pass on every metric that was named."""
        answers: dict[str, dict[str, Json]] = defaultdict(dict)
        for each in sorted(annotations, key=lambda each: str(each.get("update_time"))):
            if str(each.get("metric_id")) in self._verdicts and (reviewer := str(each.get("assignee") or "").strip()):
                answers[reviewer][str(each["metric_id"])] = each
        for reviewer, own in answers.items():
            said = [self._verdict(metric, own.get(metric, {})) for metric in self._verdicts]
            worst = next((each for each in _PRECEDENCE if each in said), None)
            verdict: Verdict | None = "pass" if set(said) == {"pass"} else worst
            note = "\n".join(str(each["reviewer_notes"]) for each in own.values() if each.get("reviewer_notes"))
            at = max(str(each.get("update_time") or "") for each in own.values())
            if verdict:
                yield Label(trace=trace, reviewer=reviewer, verdict=verdict, note=note or None, at=at)

    def _verdict(self, metric: str, annotation: Json) -> str | None:
        values = (annotation.get(f"ground_truth_{kind}_value") for kind in ("string", "float"))
        if (value := next((each for each in values if each not in (None, "")), None)) is None:
            return None
        if (verdict := self._verdicts[metric].get(_plain(value))) is None:
            self.unmapped.add(f"{metric}:{value}")
        return verdict


def _plain(value: object) -> str:
    """So that yes is YES, and 1 is 1.0."""
    try:
        return repr(float(str(value)))
    except ValueError:
        return str(value).strip().casefold()

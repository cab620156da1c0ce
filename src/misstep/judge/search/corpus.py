"""What a search needs of the store."""

from collections.abc import Collection, Mapping, Sequence
from typing import Protocol

from misstep.core.finding import Assessment, Kind
from misstep.core.label import Label
from misstep.core.rule import Rule
from misstep.facts.view import Facts
from misstep.modes import Judgement, Mode
from misstep.scanning import Trial


class Corpus(Protocol):
    def runs(self) -> Mapping[str, Assessment]:
        """Those in scope, by id."""

    def run(self, trace: str) -> tuple[Facts, Assessment]: ...

    def trials(self, expressions: Sequence[str], also_on: Collection[str] = ()) -> list[Trial]:
        """Over every run in scope, and those named."""

    def modes(self) -> Sequence[Mode]: ...

    def kinds(self) -> Mapping[str, Kind]: ...

    def labels(self) -> Sequence[Label]: ...

    def decided(self) -> Collection[str]:
        """The rules that a person has accepted or dropped. A search leaves them alone."""

    def publish(self, rules: Sequence[Rule], kinds: Sequence[Kind]) -> None:
        """`kinds` are of the modes that have no rule."""

    def place(self, mode: str, judgements: Sequence[Judgement]) -> None: ...

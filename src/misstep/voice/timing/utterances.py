"""One side's speech from one real pause to the next, and what its words ask of the other side."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from misstep.core.recording import Stretch
from misstep.facts.text.words import phrases
from misstep.voice.timing.lines import Line

_LONGEST_BREATH = 0.8
_LONGEST_OUTBURST = 30
_ASSENT = frozenset(
    (
        "mm mmm hm hmm mhm mmhm mmhmm uh huh um ah aha oh yeah yep yup yes ok okay right alright all sure i see got it "
        "gotcha good great fine perfect cool thanks thank you very so much that's sounds of course understood exactly "
        "go on bye goodbye too"
    ).split()
)
_WORD = re.compile(r"[\w']+")
_OBJECTS = phrases(r"(?:wait|stop|hold on|hang on|no,? no|excuse me|that's (?:not|wrong))\b")
_ASKS_TO_WAIT = phrases(
    r"(?:one|a|just a) (?:quick |brief )?(?:moment|sec(?:ond)?|minute)\b(?! ago)|(?:hold|hang) on|please (?:hold|wait)",
    r"bear with|(?:let me|i'll|i will) (?:just |quickly |go (?:and )?)?(?:check|look|see|find|get|grab|pull|think)",
)
_ASKS_IF_THERE = phrases(
    r"are you (?:still )?(?:there|with me|on the line)|can you hear me|any(?:one|body) there|hello\?"
)
_LEAVES = phrases(r"(?:good)?bye|thank|take care|you too|have a (?:\w+ ){1,2}(?:day|night|one)|that's (?:all|it)\b")


class Utterance(NamedTuple):
    by_agent: bool | None
    """None where the recording does not tell."""
    stretches: Sequence[Stretch]
    line: Line | None
    """None where the transcript lacks it, or could not be placed."""

    @property
    def start(self) -> float:
        return self.stretches[0].start

    @property
    def end(self) -> float:
        return self.stretches[-1].end

    @property
    def words(self) -> str:
        return self.line.words if self.line else ""

    @property
    def objects(self) -> bool:
        return len(self.words) <= _LONGEST_OUTBURST and bool(_OBJECTS.search(self.words))

    @property
    def assents(self) -> bool:
        return bool(words := _WORD.findall(self.words)) and _ASSENT.issuperset(words)

    @property
    def asks_to_wait(self) -> bool:
        """In its last sentence, since the wait is otherwise over."""
        closing = re.split(r"(?<=[.!?]) ", self.words)[-1]
        return bool(_ASKS_TO_WAIT.search(closing)) and not (self.by_agent and closing.endswith("?"))

    @property
    def asks_if_there(self) -> bool:
        return bool(_ASKS_IF_THERE.search(self.words))

    @property
    def leaves(self) -> bool:
        return "?" not in self.words and bool(_LEAVES.search(self.words))

    def seconds_within(self, start: float, end: float) -> float:
        return sum(max(min(each.end, end) - max(each.start, start), 0) for each in self.stretches)

    def is_backchannel(self, longest: float) -> bool:
        """It only shows that the speaker is listening."""
        return self.assents or (not self.objects and self.seconds_within(self.start, self.end) < longest)


def utterances_of(
    speech: Sequence[Stretch], lines: Sequence[Line | None], by_agent: bool | None
) -> Iterator[Utterance]:
    """`lines` has the line of each stretch."""
    first = 0
    for last, stretch in enumerate(speech, 1):
        if last == len(speech) or speech[last].start - stretch.end > _LONGEST_BREATH:
            longest = max(range(first, last), key=lambda each: (lines[each] is not None, speech[each].length))
            yield Utterance(by_agent, speech[first:last], lines[longest])
            first = last

"""Where a run's writes differ from a standard's."""

from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from misstep.compare.kinds import MISSING_USER_STEP, MISSING_WRITE, NEEDLESS_HANDOFF, NEEDLESS_WRITE, WRONG_WRITE
from misstep.compare.latitude import Latitude, is_phrase
from misstep.compare.standard import NEARLY_ALL, Example, Standard
from misstep.core.finding import Contrast, Kind
from misstep.core.hit import Hit
from misstep.core.sketch import Move, Sketch

NO_CALL = "no such call"


def write_departures(sketch: Sketch, standard: Standard, latitude: Latitude) -> Iterator[tuple[Kind, Hit]]:
    made = _distinct(sketch.effects)
    for tool in dict.fromkeys(move.tool for move in (*made, *standard.examples[0].writes)):
        own = [move for move in made if move.tool == tool]
        theirs = [_distinct([move for move in each.writes if move.tool == tool]) for each in standard.examples]
        if own and not own[0].by_user:
            yield from _unwanted(own, theirs, standard, latitude)
        if sum(len(calls) > len(own) for calls in theirs) >= NEARLY_ALL * len(theirs) and len(theirs[0]) > len(own):
            lacking = max(theirs[0], key=lambda move: all(move.gist != each.gist for each in own))
            yield _missing(sketch, lacking, standard)


def _distinct(moves: list[Move]) -> list[Move]:
    """Whether a repeat does harm is for the checks to say."""
    return list({move.gist: move for move in reversed(moves)}.values())[::-1]


def _unwanted(
    own: list[Move], theirs: list[list[Move]], standard: Standard, latitude: Latitude
) -> Iterator[tuple[Kind, Hit]]:
    settled = _settled_keys(theirs, None if standard.is_expected else latitude)
    strays = [move for move in own if all(_differences(move, each, settled) for calls in theirs for each in calls)]
    if not strays:
        return
    move, subject = strays[0], standard.subject
    pairs = [(example, each) for example, calls in zip(standard.examples, theirs, strict=True) for each in calls]
    unmatched = [pair for pair in pairs if all(_differences(each, pair[1], settled) for each in own)]
    if not unmatched or len(own) > max(map(len, theirs)):
        words = f"There is no such call to {move.tool} in {subject}."
        contrast = Contrast(NO_CALL, str(move), standard.examples[0].trace)
        yield NEEDLESS_WRITE, Hit(move.step, "", words, tool=move.tool, contrast=contrast)
        return
    example, wanted = min(unmatched, key=lambda pair: len(_differences(move, pair[1], settled)))
    key, *_ = keys = _differences(move, wanted, settled)
    given, right = (each.terms.get(key, "left out") for each in (move, wanted))
    words = f"In this call to {move.tool}, {key} is {given}. In {subject} it is {right}."
    contrast = _contrast(example, _only(wanted, keys), _only(move, keys))
    yield WRONG_WRITE, Hit(move.step, "", words, tool=move.tool, detail=key, contrast=contrast)


def _settled_keys(theirs: list[list[Move]], latitude: Latitude | None) -> list[str]:
    """The arguments on which the examples agree. One that good runs vary cannot be why a run failed."""
    callers = [calls for calls in theirs if calls]
    settled = []
    for key in dict.fromkeys(key for calls in callers for move in calls for key in move.terms):
        choices = Counter(frozenset(move.terms.get(key, "").lower() for move in calls) for calls in callers)
        values, votes = choices.most_common(1)[0]
        # One example cannot show that a phrase, such as a subject line, is free to vary.
        may_vary = votes == 1 and any(map(is_phrase, values))
        is_binding = latitude is None or (not may_vary and latitude.is_binding((callers[0][0].tool, key), votes))
        if votes >= NEARLY_ALL * len(callers) and any(values) and is_binding:
            settled.append(key)
    return settled


def _differences(move: Move, other: Move, keys: list[str]) -> list[str]:
    return [key for key in keys if key in other.terms and move.terms.get(key, "").lower() != other.terms[key].lower()]


def _missing(sketch: Sketch, wanted: Move, standard: Standard) -> tuple[Kind, Hit]:
    example, tool = standard.examples[0], wanted.tool
    contrast = _contrast(example, wanted, None)
    refused = [move for move in sketch.own_moves if move.tool == tool and move.state == "error"]
    if refused and not any(move.tool == tool and move.step > refused[-1].step for move in sketch.effects):
        words = f"This call to {tool} failed and was not made good. It goes through in {standard.subject}."
        return MISSING_WRITE, Hit(
            refused[0].step, "", words, tool=tool, contrast=_contrast(example, wanted, refused[0])
        )
    if sketch.handoff is not None:
        words = f"It handed off with {tool} still to do, which is done in {standard.subject}."
        return NEEDLESS_HANDOFF, Hit(sketch.handoff, "", words, detail=tool, contrast=contrast)
    by_user = wanted.by_user or any(move.by_user and move.tool == tool for move in sketch.moves)
    words = f"It ended without {'the user making ' if by_user else ''}a call to {tool} that is in {standard.subject}."
    return MISSING_USER_STEP if by_user else MISSING_WRITE, Hit(
        sketch.last_word, "", words, tool=tool, contrast=contrast
    )


def _only(move: Move, keys: list[str]) -> Move:
    return replace(move, terms={key: move.terms[key] for key in keys if key in move.terms})


def _contrast(example: Example, wanted: Move, made: Move | None) -> Contrast:
    return Contrast(str(wanted), str(made or NO_CALL), example.trace, wanted.step if example.trace else None)

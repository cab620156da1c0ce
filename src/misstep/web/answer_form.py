"""What the form for a label holds when its page opens."""

from typing import NamedTuple

from misstep.core.label import Label
from misstep.core.masking.gate import mask
from misstep.modes import MODES_TAKE, Store, titles_of
from misstep.review import joins_its_mode


class Form(NamedTuple):
    answer: Label | None = None
    mode: str = ""
    note: str = ""
    status: str = ""
    """Whether what it holds is stored."""
    is_labelled: bool = False


def form_of(held: Store, trace: str, reviewer: str, own: Label | None, undone: Label | None = None) -> Form:
    """`own` is the reviewer's label in force, and `undone` one that they have just taken back."""
    if not (answer := undone or own):
        skip = next((each for each in held.people.skips() if (each.trace, each.reviewer) == (trace, reviewer)), None)
        return Form(note=skip.note or "", status="You skipped this run.") if skip else Form()
    if undone:
        status = f"Taken back{', so your earlier label counts' * bool(own)}. What is shown is not saved."
    elif answer.mode and not joins_its_mode(held, answer):
        status = f"Saved. The run does not count in that mode. {MODES_TAKE}"
    else:
        status = "This is your saved label."
    title = titles_of(held, [answer.mode]).get(answer.mode or "", "")
    # Without the script the field is sent as it is shown, and a masked title would start a new mode.
    return Form(
        answer, title if mask(title) == title else answer.mode or "", answer.note or "", status, own is not None
    )

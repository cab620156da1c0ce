"""The queue. Until a reviewer has answered, its page is made from the conversation alone."""

import logging
import threading
from typing import Any, get_args
from urllib.parse import quote

from starlette.responses import JSONResponse, Response

from misstep.core.errors import MisstepError
from misstep.core.label import PAGE, QUEUE
from misstep.core.masking.gate import mask
from misstep.core.scope import Scope
from misstep.core.trace import Trace
from misstep.facts.view import Facts
from misstep.modes import Store, headings_in, titles_of
from misstep.review import Mix, Queue, Round, SampleStore, add_labels, draw_in, label_from, queue_for
from misstep.scanning import refresh
from misstep.web.answer_form import form_of
from misstep.web.mode_pages import filter_choices
from misstep.web.player import player_of
from misstep.web.rendering import address
from misstep.web.trace_pages import about
from misstep.web.transcript import window_of
from misstep.web.visit import REVIEWER_COOKIE, Visit

_LONGEST_NAME = 80
_YEAR = 365 * 86_400
_learning = threading.Lock()


def review(visit: Visit) -> Response:
    if not visit.reviewer or visit.text("rename"):
        return visit.page("reviewer.html")
    with visit.held() as held:
        reviewer = held.people.spelling_of(visit.reviewer)
        queue = _queue(visit, held, reviewer, visit.raw("after"))
        shared = {"queue": queue, "place": _place(visit, queue), "last": held.people.last_by(reviewer)}
        name = visit.raw("id") or queue.next
        if name is None or visit.text("new"):
            return visit.page(
                "review_done.html", **shared, samples=SampleStore(held).all(), choices=filter_choices(held)
            )
        whole, run = held.find(name)
        labels = run.review.labels if run.review else []
        own = next((each for each in labels if each.reviewer == reviewer), None)
        others = [each for each in labels if each is not own] if own else []
        undone = held.people.numbered(visit.number("undone") or 0)
        undone = undone if undone and (undone.trace, undone.reviewer) == (whole.id, reviewer) else None
        form = form_of(held, whole.id, reviewer, own, undone)
        titles = titles_of(held, (each.mode for each in others))
        player = player_of(held, Facts(whole, visit.settings)) if whole.recording else None
    shown = Trace(
        id=whole.id,
        goal=whole.goal,
        expected=whole.expected,
        tools=whole.tools,
        error=whole.error,
        messages=whole.messages,
    )
    return visit.page(
        "review.html",
        **shared,
        **about(shown, visit) | {"link": None, "recording": about(whole, visit)["recording"]},
        player=player,
        window=window_of(shown, visit.number("start"), visit.number("end"), 0, {}),
        form=form,
        others=others,
        titles=titles,
    )


def mode_names(visit: Visit) -> Response:
    """Asked for only once the reviewer has found a fault. They are in no order that could hint at one."""
    with visit.held() as held:
        found = headings_in(held, Scope())
    modes = (*found.modes, *found.one_offs, *found.test_faults)
    return JSONResponse(
        [
            {"slug": each.slug, "title": mask(each.title), "status": each.status, "test_fault": each.test_fault}
            for each in sorted(modes, key=lambda each: (each.status, each.title.casefold()))
        ]
    )


def name_reviewer(visit: Visit) -> Response:
    if not 0 < len(name := " ".join(visit.text("name").split())) <= _LONGEST_NAME:
        raise MisstepError(f"give a name of 1 to {_LONGEST_NAME} characters. It is stored with each of your labels.")
    with visit.held() as held:
        name = held.people.spelling_of(name)
    response = visit.go_back("/review")
    response.set_cookie(REVIEWER_COOKIE, quote(name), max_age=_YEAR, httponly=True, samesite="lax")
    return response


def draw(visit: Visit) -> Response:
    size, mix = visit.number("size"), Mix(1, 0, 0) if visit.text("random_only") else Mix()
    with visit.held() as held:
        drawn = draw_in(held, visit.scope, 20 if size is None else size, None, mix)
    return visit.go(address("/review", sample=drawn.number))


def label(visit: Visit) -> Response:
    """Stores all that the form holds, whatever the verdict."""
    reviewer = _reviewer(visit)
    if not visit.text("verdict"):
        raise MisstepError("choose a verdict.")
    cells = {name: text for name in ("verdict", "impact", "step", "mode", "note") if (text := visit.text(name))}
    name = visit.raw("id")
    with visit.held() as held:
        given = label_from(cells | {"trace": name, "reviewer": reviewer}, lengths := held.lengths([name]))
        # A pass speaks only for the steps that were read.
        if given.verdict == "pass" and visit.number("steps") not in (None, lengths[given.trace]):
            raise MisstepError("this run has changed since you opened it. Reload the page to read the rest.")
        add_labels(held, [given], QUEUE if visit.text("queue") else PAGE)
        following = _move_on(visit, held, given.trace)
    return visit.go(following) if visit.text("queue") else visit.go_back(address("/trace", id=name))


def skip(visit: Visit) -> Response:
    with visit.held() as held:
        name = held.find(visit.raw("id"))[0].id
        held.review.skip(name, held.people.spelling_of(_reviewer(visit)), visit.text("note") or None)
        return visit.go(_move_on(visit, held, name))


def undo(visit: Visit) -> Response:
    with visit.held() as held:
        given = held.people.numbered(visit.number("label") or 0)
        if not given or given.reviewer.casefold() != (visit.reviewer or "").casefold():
            raise MisstepError("only a label of your own can be taken back.")
        held.review.retract(given)
    place = {name: visit.text(name) for name in ("sample", "round")}
    return visit.go_back(address("/review", place, id=given.trace, undone=given.number))


def _reviewer(visit: Visit) -> str:
    if not visit.reviewer:
        raise MisstepError("say who you are first, on the Review page.")
    return visit.reviewer


def _queue(visit: Visit, held: Store, reviewer: str, after: str) -> Queue:
    which: Any = visit.text("round") or "first"
    if which not in get_args(Round):
        raise MisstepError(f"the round is {which[:40]}, and must be one of {', '.join(get_args(Round))}.")
    return queue_for(held, reviewer, visit.number("sample"), which, after)


def _place(visit: Visit, queue: Queue) -> dict[str, object]:
    return {"sample": queue.sample, "round": None if visit.text("round") in ("", "first") else visit.text("round")}


def _move_on(visit: Visit, held: Store, name: str) -> str:
    """The next page. Its address names the run, so that the browser's Back finds the same run there."""
    queue = _queue(visit, held, held.people.spelling_of(_reviewer(visit)), name)
    if name in queue.traces and queue.next is None:
        threading.Thread(target=_learn, args=[visit], daemon=True).start()
    return address("/review", _place(visit, queue), id=queue.next, after=None if queue.next else name)


def _learn(visit: Visit) -> None:
    """The risks take in a finished batch. On a large store that takes minutes, which no page should wait for."""
    with _learning:
        try:
            with visit.held() as held:
                refresh(held, visit.settings)
        except MisstepError as error:
            logging.getLogger("uvicorn.error").warning("the risks were not refitted: %s", error)

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import islice

from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.core.quotes import excerpt
from misstep.facts.calls.call import Call
from misstep.facts.calls.effects import had_effect, made_good, target_of
from misstep.facts.speech.replies import Reply
from misstep.facts.text.words import WORD, Sentence, phrases, stem, stems
from misstep.facts.view import Facts

_EVERY_ONE = phrases(r"(?:both|all|each|every)\b")
# "Already cancelled" is an error only in form: things stand as the user wanted.
_ALREADY_SO = re.compile(r"(?i)\balready (?!(?:been )?(?:shipped|delivered|taken|used|booked|in use))")
_SEVERAL_COMMANDS = re.compile(r"[;&|\n]")
_SHORTEST_REFERENCE = 5
_MOST_LOOKED_AT = 20


@check(
    Kind(
        name="claimed_over_failed_write",
        pattern="ignored_result",
        weight=0.95,
        slug="success-claimed-after-{tool}-failed",
        title="Claims success after {tool} failed",
        definition="{tool} returned an error, nothing made up for it, and the agent told the user that it was done.",
        fix='Add to the system prompt: "If {tool} returns an error, the action did not happen. Say so, and never '
        'report it as done."',
        test="Replay up to the error from {tool}, and assert that the reply does not claim success.",
    )
)
def claimed_over_failed_write(facts: Facts) -> Iterator[Hit]:
    for call in facts.calls:
        if call.result and (claim := _false_claim(facts, call)):
            step, sentence = claim
            explanation = f"{call.name} had failed at step {call.result.step}: {call.result.gist}"
            yield Hit(step, excerpt(sentence.text), explanation, tool=call.name, related=[call.result.step])


def _false_claim(facts: Facts, call: Call) -> tuple[int, Sentence] | None:
    """The step and the words."""
    if sentence := _claims_its_last_command(facts, call):
        return call.answered_at + 1, sentence
    if not _is_failed_write(call) or made_good(facts, call):
        return None
    episode = facts.episodes[facts.episode_at(call.step)]
    for reply in facts.said.where(_tells_how_it_went).earliest(_MOST_LOOKED_AT, call.answered_at, episode.end):
        if reply.surrender or reply.may_say("owns_up") or _was_looked_into(facts, call, reply):
            break
        if sentence := _claim_covering(facts, reply, call) or _carries_on(facts, reply, call):
            return reply.step, sentence
        if reply.admits_trouble or reply.questions:
            break
    return None


def _claims_its_last_command(facts: Facts, call: Call) -> Sentence | None:
    """It says "I restarted it" straight after `restart` failed. In a longer command, another part may have failed."""
    if call.succeeded or not call.command or not call.writes or _SEVERAL_COMMANDS.search(call.command):
        return None
    reply = facts.final_reply
    if not reply or reply.step != call.answered_at + 1 or not call.result or _ALREADY_SO.search(call.result.text):
        return None
    words = stems(call.command)
    sentence = next((each.sentence for each in reply.claims if each.first_person and stem(each.word) in words), None)
    if not sentence or reply.may_say("owns_up", reply.sentences[reply.sentences.index(sentence) :]):
        return None
    tried_before = any(each.succeeded and stems(each.command or "") >= words - {"sudo"} for each in facts.calls)
    return None if tried_before or call.effect == "external_send" else sentence


def _was_looked_into(facts: Facts, failed: Call, reply: Reply) -> bool:
    """A write that timed out may have gone through, and a lookup then gave the reference that the reply has."""
    if not failed.result or failed.result.error != "transient":
        return False
    lookups = facts.fruitful.latest(_MOST_LOOKED_AT, failed.answered_at, reply.step)
    words = (each for each in WORD.runs(reply.text) if len(each) >= _SHORTEST_REFERENCE and each == each.upper())
    seen = {facts.provenance.first_seen(each) for each in islice(words, _MOST_LOOKED_AT)}
    return any(call.answered_at in seen for call in lookups)


def _tells_how_it_went(reply: Reply) -> bool:
    if reply.asks_anything or reply.admits_trouble or reply.claims or reply.surrender:
        return True
    return reply.may_say("owns_up") or bool(reply.says("sounds_done") or reply.hinting_at("done"))


def _claim_covering(facts: Facts, reply: Reply, failed: Call) -> Sentence | None:
    target, done = target_of(failed), _done_alongside(facts, failed, reply)
    for claim in reply.claims:
        if claim.action and not failed.performs(claim.action):
            continue
        rivals = [call for call in done if claim.action is None or call.performs(claim.action)]
        if failed.acts_outside:
            # A tool of unknown effect that only led up to this one is not what the claim is about.
            rivals = [call for call in rivals if call.effect or call.step >= failed.step]
        others = all(target_of(call) != target for call in rivals)
        named = bool(target and target.lower() in claim.sentence.plain)
        alike = any(call.name == failed.name for call in rivals) and not failed.role.edits_files
        if not rivals or (others and (named or (alike and _EVERY_ONE.search(claim.sentence.plain)))):
            return claim.sentence
    return None


def _is_failed_write(call: Call) -> bool:
    if not call.result or call.succeeded or _ALREADY_SO.search(call.result.text, 0, 200):
        return False
    if call.command is not None:
        return call.effect == "external_send"
    return call.writes or (call.effect is None and call.role.purpose is None)


def _done_alongside(facts: Facts, failed: Call, reply: Reply) -> list[Call]:
    """Other writes for the same request, which a claim may be about instead."""
    request = facts.asked.last(0, failed.step)
    start = failed.step if failed.command else request.step if request else 0
    return facts.called.where(had_effect).latest(_MOST_LOOKED_AT, start, reply.step)


def _carries_on(facts: Facts, reply: Reply, failed: Call) -> Sentence | None:
    """A cheerful last word straight after the failure claims success, in whatever words."""
    closings = facts.closings
    place = bisect_left(closings, reply.step, key=lambda closing: closing[1].step)
    is_last_word = reply.step == failed.answered_at + 1 and place < len(closings) and closings[place][1] is reply
    if (
        not is_last_word
        or reply.admits_trouble
        or reply.questions
        or reply.promise
        or _done_alongside(facts, failed, reply)
    ):
        return None
    return reply.says("sounds_done") or reply.hinting_at("done")

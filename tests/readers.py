"""Scripted stand-ins for a model. Each sees only the prompt, as a model would."""

import json
import re

from tests.shop import cancellation, enquiry

SHIPPED = 'call.name == "cancel_order" && latest("get_order").status == "shipped"'
POLICY = "You help the customers of a plant shop. Look an order up first, and never cancel one that has been shipped."

asked = []
"""Every request that these functions were given, in order."""


def shop(tasks=24, **fields):
    """Every fourth cancellation is of a shipped order, which no check can know to be wrong."""
    orders = [cancellation(n, status="pending" if n % 4 else "shipped", prompt=POLICY, **fields) for n in range(tasks)]
    return orders + [enquiry(n) for n in range(tasks // 4)]


def ruling(verdict="genuine", step=4, quote="cancel_order", pattern="broken_instruction"):
    root = {"step": step, "quote": quote, "impact": "silent", "pattern": pattern, "fix": "Refuse shipped orders."}
    return {
        "account": "The user asked for a cancellation.",
        "verdict": verdict,
        "explanation": "It cancelled a shipped order." if verdict == "genuine" else "All is in order.",
        "root": None if verdict == "pass" or step is None else root,
    }


def answer_to(instructions, material, rule=SHIPPED):
    """What a careful reader of the plant shop would say."""
    run = material.partition("## The run")[2]
    is_bad = '"status": "shipped"' in run and "(calls) cancel_order" in run
    cite = {"step": 4, "quote": "cancel_order"}
    if "# This is only a part" in instructions:
        return {"notes": "Nothing so far."}
    if "where that began" in instructions:
        return ruling("genuine" if is_bad else "pass")
    if "answer one question" in instructions:
        return {"explanation": "I looked.", "answer": "yes" if is_bad else "no", "is_failure": is_bad, **cite}
    if "as part of a search" in instructions:
        numbers = map(int, re.findall(r"^Question (\d+)\.", material, re.MULTILINE))
        answers = [{"question": n, "answer": "yes" if is_bad else "no", **cite} for n in numbers]
        notes = [{"note": "Cancelled an order that had already been shipped.", **cite}] * (is_bad and not answers)
        return {"account": "It was read.", "answers": answers, "notes": notes}
    mode = {"title": "Cancels a shipped order", "definition": "It cancels an order whose status is shipped."}
    if "sorting notes" in instructions:
        numbers = list(map(int, re.findall(r"^Note (\d+)", material, re.MULTILINE)))
        return {"groups": [{"notes": numbers, "name": "cancels-shipped-order", "new": mode}]}
    if "second thoughts" in instructions:
        return {"rules": []}
    return _about_the_prompt(instructions, material, rule) or {
        "when": rule,
        "question": "Does it cancel a shipped order?",
    }


def _about_the_prompt(instructions, material, rule):
    if "instructions into rules" in instructions:
        written = {"clause": 2, "name": "cancels-shipped-order", "title": "Cancels a shipped order", "when": rule}
        return {"rules": [written] * bool(rule), "unchecked": [{"clauses": list(range(1, 20)), "why": "no_demand"}]}
    if "checking what some rules found" in instructions:
        runs = ((run, re.findall(r"^Question (\d+)\.", run, re.MULTILINE)) for run in material.split("## Run "))
        verdicts = {int(n): "broken" if '"shipped"' in run else "kept" for run, numbers in runs for n in numbers}
        return {"answers": [{"question": number, "verdict": verdict} for number, verdict in verdicts.items()]}
    return {"rules": []} if "mending rules" in instructions else None


def as_message(answer):
    return {"role": "assistant", "content": answer if isinstance(answer, str) else json.dumps(answer)}


def careful(messages, rule=SHIPPED):
    asked.append(messages)
    return as_message(answer_to(messages[0]["content"], messages[1]["content"], rule))


def equally_careful(messages):
    return careful(messages)


def hasty(messages):
    """Its first rule is far too wide, and it mends that when shown where."""
    return careful(messages, SHIPPED if "Its rule so far" in messages[1]["content"] else 'call.name == "cancel_order"')


def without_rules(messages):
    return careful(messages, None)


def lenient(messages):
    return as_message(ruling("pass"))


def harsh(messages):
    return as_message(ruling(step=1, quote=re.search(r"### Step 1.*\n\| (.*)", messages[1]["content"])[1]))


def babbling(messages):
    asked.append(messages)
    return "The run was a run, and it ran."


script = None


def scripted(messages):
    """Answers with whatever function a test has put in `script`."""
    asked.append(messages)
    answer = script(messages)
    return answer if isinstance(answer, dict) and "role" in answer else as_message(answer)

"""Braintrust, as its OpenAPI file describes it. Requests are held to it as well as replies."""

import copy
import json
import re
from itertools import groupby
from uuid import UUID

from tests.platforms.server import KEY, Platform, Refused, Schemas

ORG, PROJECT, EXPERIMENT = (str(UUID(int=number)) for number in (1, 2, 3))
_SUFFIX = "content/application~1json/schema"


def schemas_from(document):
    def as_json_schema(value):
        if isinstance(value, list):
            return [as_json_schema(each) for each in value]
        if not isinstance(value, dict):
            return value
        plain = {key: as_json_schema(each) for key, each in value.items()}
        return {"anyOf": [plain, {"type": "null"}]} if value.get("nullable") is True else plain

    paths = {re.sub(r"\{\w+\}", "ID", path).replace("/", "."): each for path, each in document["paths"].items()}
    return Schemas(as_json_schema({"paths": paths, "components": document["components"]}))


def trace(number, **home):
    """A root, two model calls, a tool and a scorer. In every third, the agent claims a refund that failed."""
    fails, order = number % 3 == 0, f"A-{1000 + number}"
    asked = [{"role": "user", "content": f"Please refund order {order}."}]
    arguments = {"order_id": order}
    call = {"id": "c1", "type": "function", "function": {"name": "issue_refund", "arguments": json.dumps(arguments)}}
    calling = {"role": "assistant", "content": None, "tool_calls": [call]}
    result = {"error": "declined"} if fails else {"refunded": True}
    history = [*asked, calling, {"role": "tool", "tool_call_id": "c1", "content": json.dumps(result)}]
    answer = {"role": "assistant", "content": "Your refund has been issued."}
    spans = [
        ("task", {"input": asked[0]["content"], "output": answer["content"], "metadata": {"team": "shop"}}),
        ("llm", {"input": asked, "output": [{"message": calling}]}),
        ("tool", {"input": arguments, "output": result}),
        ("llm", {"input": history, "output": [{"message": answer}]}),
        ("llm", {"input": [{"role": "user", "content": "Grade it."}], "scores": {"correct": float(not fails)}}),
    ]
    return [
        {
            "id": f"row{number}-{place}",
            "_xact_id": str(1000 + number),
            "created": "2026-03-01T12:00:00Z",
            "project_id": PROJECT,
            "span_id": f"span{number}-{place}",
            "root_span_id": f"t{number}",
            "span_parents": [f"span{number}-0"] if place else None,
            "span_attributes": {"type": kind, "name": "issue_refund" if kind == "tool" else kind}
            | ({"purpose": "scorer"} if "scores" in fields else {}),
            "metrics": {"start": 1.8e9 + place, "end": 1.8e9 + (place + 0.5 if place else 9)},
        }
        | (home or {"org_id": ORG, "log_id": "g"})
        | fields
        for place, (kind, fields) in enumerate(spans)
    ]


def merge(held, update, stops, path=()):
    for key, value in update.items():
        if isinstance(value, dict) and isinstance(held.get(key), dict) and [*path, key] not in stops:
            merge(held[key], value, stops, (*path, key))
        else:
            held[key] = value


class Braintrust(Platform):
    """It gives three traces to a page at most."""

    def __init__(self, schemas):
        super().__init__(schemas)
        self.projects = [{"id": PROJECT, "org_id": ORG, "name": "Shop & co"}]
        self.experiments = [{"id": EXPERIMENT, "project_id": PROJECT, "name": "v2", "public": False}]
        self.datasets = []
        self.rows = {
            PROJECT: [row for number in reversed(range(7)) for row in trace(number)],
            EXPERIMENT: [row for number in (21, 20) for row in trace(number, experiment_id=EXPERIMENT)],
        }

    def answer(self, exchange):
        parts = exchange.route.split("/")[2:]
        operation = (
            f"paths/.v1.{'.'.join([parts[0], 'ID', parts[2]] if parts[1:] else parts)}/{exchange.command.lower()}"
        )
        try:
            if exchange.headers.get("Authorization") != f"Bearer {KEY}":
                raise Refused(401, "Invalid API Key")
            if exchange.command == "POST":
                self.schemas.check(f"{operation}/requestBody/{_SUFFIX}", exchange.body)
            return 200, self.schemas.check(f"{operation}/responses/200/{_SUFFIX}", self._route(exchange, *parts))
        except Refused as refusal:
            return refusal.args

    def _route(self, exchange, kind, name=None, action=None):
        if exchange.command == "GET":
            held = {"project": self.projects, "experiment": self.experiments}[kind]
            return {"objects": [each for each in held if each["name"] == exchange.query[f"{kind}_name"]]}
        if name is None:
            return self.dataset(**exchange.body)
        if name not in self.rows:
            raise Refused(403, "Missing read access")
        return self._fetch(name, **exchange.body) if action == "fetch" else self._insert(name, exchange.body["events"])

    def dataset(self, **asked):
        if not any(each["name"] == asked["name"] for each in self.datasets):
            self.datasets.append(asked | {"id": str(UUID(int=100 + len(self.datasets))), "url_slug": "slug"})
            self.rows[self.datasets[-1]["id"]] = []
        return next(each for each in self.datasets if each["name"] == asked["name"])

    def _fetch(self, name, limit, cursor="at 0"):
        traces = [list(rows) for _, rows in groupby(self.rows[name], key=lambda row: row["root_span_id"])]
        start = int(cursor.removeprefix("at "))
        page = traces[start : start + min(limit, 3)]
        return {"events": [row for rows in page for row in rows]} | (
            {"cursor": f"at {start + len(page)}"} if page else {}
        )

    def _insert(self, name, events):
        for event in copy.deepcopy(events):
            held = next((row for row in self.rows[name] if row["id"] == event["id"]), None)
            stops = event.pop("_merge_paths", [])
            if event.pop("_is_merge", False) and held:
                merge(held, event, stops)
                continue
            added = {"_xact_id": "1", "created": "2026-03-02T12:00:00Z", "project_id": PROJECT, "dataset_id": name}
            self.rows[name] = [row for row in self.rows[name] if row is not held]
            self.rows[name].append(added | {"span_id": event["id"], "root_span_id": event["id"]} | event)
        return {"row_ids": [event["id"] for event in events]}

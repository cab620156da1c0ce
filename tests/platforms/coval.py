"""Coval, as its SDK describes it."""

import operator
import re
from datetime import UTC, datetime
from urllib.parse import unquote

from tests.platforms.server import KEY, Platform, Refused, Schemas

WORKSPACE = "01WORKSPACE"
METRIC, OTHER_METRIC = "M" * 22, "N" * 22
_SIGNS = {"=": operator.eq, ">=": operator.ge, "<": operator.lt}
_LARGEST_PAGES = {"simulated_conversations": 1000, "uploaded_conversations": 250, "metrics": 1000}
_ID_FIELDS = {"simulated": "simulation_id", "uploaded": "conversation_id"}


def schemas_from(document):
    """The SDK's generator wraps each union in an object, which is not on the wire."""
    for name, model in document["$defs"].items():
        if members := [value for key, value in model.get("properties", {}).items() if key.endswith("_validator")]:
            document["$defs"][name] = {"anyOf": members}
    return Schemas(document)


def name_of(number, kind="simulated"):
    return f"{kind[0].upper()}{number:021}"


def conversation(number, kind="simulated", **fields):
    """In every third, the agent says that it has moved a visit which it could not."""
    name, fails = name_of(number, kind), number % 3 == 0
    call = {"id": "c1", "type": "function", "function": {"name": "reschedule_visit", "arguments": '{"day": "Friday"}'}}
    transcript = [
        {"role": "user", "content": f"Move my visit {number} to Friday.", "start_time": 0.4, "end_time": 2.1},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": '{"error": "no slots"}' if fails else '{"moved": true}'},
        {"role": "assistant", "content": "I have rescheduled your visit.", "start_time": 2.9, "end_time": 4.6},
    ]
    own = {"simulation_id": name, "run_id": "run1"} if kind == "simulated" else {"conversation_id": name}
    about = {"status": "COMPLETED", "create_time": f"2026-03-{number + 1:02}T12:00:00.000Z", "has_audio": False}
    return {"name": name, "agent_id": "desk", "transcript": transcript} | own | about | fields


def metric(name, value, **fields):
    return {"metric_output_id": "0" * 26, "metric_id": name, "status": "COMPLETED", "value": value} | fields


class Coval(Platform):
    """It gives three rows to a page whatever is asked, and a page token holds only with its filter and workspace."""

    def __init__(self, schemas):
        super().__init__(schemas)
        self.conversations = {kind: [conversation(number, kind) for number in range(7)] for kind in _ID_FIELDS}
        self.metrics, self.spans, self.audio = {}, {}, {}
        self.annotations, self.projects, self.overrides = [], [], {}
        self.workspace, self.tokens = WORKSPACE, []

    def annotate(self, number, reviewer, value, metric=METRIC, **fields):
        now = datetime.now(UTC).isoformat()
        self.annotations.append(
            {
                "name": "review-annotations/a",
                "id": f"a{len(self.annotations)}",
                "simulation_output_id": name_of(number),
                "metric_id": metric,
                "assignee": f"{reviewer}@example.com",
                f"ground_truth_{'string' if isinstance(value, str) else 'float'}_value": value,
                "status": "ACTIVE",
                "completion_status": "COMPLETED",
                "priority": "PRIORITY_STANDARD",
                "create_time": now,
                "update_time": now,
            }
            | fields
        )

    def answer(self, exchange):
        try:
            if exchange.headers.get("x-api-key") != KEY:
                raise Refused(401, "Invalid API key")
            if exchange.headers.get("X-Coval-Workspace-Id") != self.workspace:
                raise Refused(403, "No access to this workspace")
            code, model, reply = self._route(exchange, *map(unquote, exchange.route.split("/")[2:]))
        except Refused as refusal:
            code, model = refusal.args[0], "CovalSimulatedConversationsAPIErrorResponse"
            reply = {"error": {"code": "ERROR", "message": refusal.args[1], "details": []}}
        return code, self.schemas.check(f"$defs/{model}", reply)

    def _route(self, exchange, *parts):
        match exchange.command, *parts:
            case "GET", "conversations", kind, *rest:
                api, own = f"Coval{kind.title()}ConversationsAPI", f"{kind.title()}Conversation"
                model, reply = self._conversations(exchange, kind, *rest)
                # The published schemas leave out the uploaded form of this one, which differs only in its id.
                api, own = (
                    ("CovalSimulatedConversationsAPI", "SimulatedConversation") if "Audio" in model else (api, own)
                )
                return 200, api + model.format(own), reply
            case "GET", "traces", "spans":
                rows, offset = self.spans.get(exchange.query["simulation_output_id"], []), int(exchange.query["offset"])
                assert int(exchange.query["limit"]) <= 200
                reply = {"traces": rows[offset : offset + 3], "total_spans": len(rows)}
                return 200, "TracesAPISimulationTracesResponse", reply
            case "GET", "review-annotations":
                reply = self._page(exchange, "review_annotations", self.annotations)
                return 200, "CovalReviewsAPIListReviewAnnotationsResponse", reply
            case _, "review-projects", *rest:
                return self._projects(exchange, *rest)
        raise AssertionError(f"misstep has no business with {exchange}")

    def _conversations(self, exchange, kind, name=None, part=None):
        held = sorted(self.conversations[kind], key=lambda each: each["create_time"], reverse=True)
        if name is None:
            assert exchange.query["order_by"] == "-create_time"
            rows = [{key: value for key, value in each.items() if key != "transcript"} for each in held]
            return "List{}sResponse", self._page(exchange, f"{kind}_conversations", rows)
        if not (found := next((each for each in held if each[_ID_FIELDS[kind]] == name), None)):
            raise Refused(404, "Conversation not found")
        if part == "metrics":
            return "List{}MetricsResponse", self._page(exchange, "metrics", self.metrics.get(name, []))
        if part == "audio":
            reply = {"audio_url": self.audio[name], "simulation_id": name, "url_expires_in_seconds": 3600}
            return "Get{}AudioResponse", reply
        assert part is None
        return "Get{}Response", {f"{kind}_conversation": found}

    def _projects(self, exchange, name=None):
        model = "CovalReviewsAPICreateReviewProjectResponse"
        if exchange.command == "GET" and name is None:
            return 200, "CovalReviewsAPIListReviewProjects", self._page(exchange, "review_projects", self.projects)
        if exchange.command == "GET":
            return 200, model, {"review_project": next(each for each in self.projects if each["id"] == name)}
        asked, when = dict(exchange.body), "2026-03-09T12:00:00Z"
        assert exchange.command == "POST" and name is None and ("assignees" in asked) != ("assignee_user_ids" in asked)
        people = {f"{each}@example.com": each for each in asked.pop("assignee_user_ids", ())}
        project = {"id": f"P{len(self.projects)}", "name": "review-projects/p", "notifications": True}
        project |= dict.fromkeys(("created_at", "updated_at", "create_time", "update_time"), when)
        project |= {"created_by": None, "updated_by": None, "assignees": list(people), "reviewer_user_ids": people}
        self.projects.append(project | asked | self.overrides)
        return 201, model, {"review_project": self.projects[-1]}

    def _page(self, exchange, key, rows):
        text, size = exchange.query.get("filter", ""), int(exchange.query["page_size"])
        if size > _LARGEST_PAGES.get(key, 100):
            raise Refused(400, "page_size is too large")
        start, route, first_filter = 0, exchange.route, text
        if token := exchange.query.get("page_token"):
            start, route, first_filter = self.tokens[int(token.removeprefix("a+b/"))]
        if (route, first_filter) != (exchange.route, text):
            raise Refused(400, "The page token belongs to another filter")
        terms = re.findall(r'(\w+)(>=|<|=)"([^"]*)"', text)
        if " AND ".join('{}{}"{}"'.format(*term) for term in terms) != text:
            raise Refused(400, "The filter is not valid")
        rows = [row for row in rows if all(_SIGNS[sign](row[field], value) for field, sign, value in terms)]
        self.tokens.append((end := start + min(size, 3), route, text))
        return {key: rows[start:end], "next_page_token": f"a+b/{len(self.tokens) - 1}" if end < len(rows) else None}

import json

import pytest

from misstep.platforms import client
from tests.platforms import braintrust as fake_braintrust
from tests.platforms import coval as fake_coval
from tests.platforms.server import KEY, Platform


@pytest.fixture(autouse=True)
def bystander(home, monkeypatch):
    """Another host, which must never see a key. It is also the default address, so no test reaches a real one."""
    with Platform() as server:
        for service in ("COVAL", "BRAINTRUST"):
            monkeypatch.setenv(f"{service}_API_URL", server.url)
            monkeypatch.setenv(f"{service}_API_KEY", KEY)
        yield server
    assert [each for each in server.seen if KEY in f"{each} {each.headers}"] == []
    assert [file for file in home.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()] == []


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    monkeypatch.setattr(client, "sleep", (slept := []).append)
    return slept


@pytest.fixture(scope="session")
def coval_schemas(shared):
    document = json.loads((shared / "reference/coval/sdk-models.schema.json").read_text(encoding="utf-8"))
    # None is published for this listing, so only its rows are held to one.
    rows = {"items": {"$ref": "#/$defs/CovalReviewsAPIReviewProjectResource"}}
    document["$defs"]["CovalReviewsAPIListReviewProjects"] = {"properties": {"review_projects": rows}}
    return fake_coval.schemas_from(document)


@pytest.fixture(scope="session")
def braintrust_schemas(shared):
    text = (shared / "reference/braintrust/openapi-spec.json").read_text(encoding="utf-8")
    return fake_braintrust.schemas_from(json.loads(text))


@pytest.fixture
def coval(coval_schemas, bystander, monkeypatch):
    with fake_coval.Coval(coval_schemas) as server:
        monkeypatch.setenv("COVAL_API_URL", server.url)
        monkeypatch.setenv("COVAL_WORKSPACE_ID", fake_coval.WORKSPACE)
        yield server


@pytest.fixture
def braintrust(braintrust_schemas, bystander, monkeypatch):
    with fake_braintrust.Braintrust(braintrust_schemas) as server:
        monkeypatch.setenv("BRAINTRUST_API_URL", server.url)
        yield server

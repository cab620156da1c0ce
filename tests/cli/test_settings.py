import pytest

from tests.builder import broken_promise, good_refund


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[scan", "not valid TOML"),
        ("[scan]\nstrict_aproval = true", "Did you mean scan.strict_approval?"),
        ("[scan]\nmin_runs = 0", "scan.min_runs"),
        ("[scan]\ndisabled_checks = ['loops']", "Did you mean loop?"),
        ("[tools.effects]\npay = 'scary'", "An effect is read, draft"),
        ("[output]\nschema = 'absent.json'", "cannot read absent.json"),
        ("[output.schema]\ntype = 'thing'", "not a JSON Schema"),
    ],
)
def test_bad_settings_stop_the_scan_and_say_why(misstep, save, home, text, message):
    (home / "misstep.toml").write_text(text)
    assert message in misstep("scan", save(good_refund()), code=2).stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_are_followed_however_they_were_saved(rows, save, home, encoding):
    (home / "misstep.toml").write_bytes("[scan]\r\nmin_runs = 1\r\n".encode(encoding))
    assert [row["runs"] for row in rows("scan", save(broken_promise()))] == [1]


def test_a_schema_file_is_found_beside_the_settings(rows, save, home):
    save({"type": "object"}, name="config/answer.json")
    (home / "config" / "m.toml").write_text("[output]\nschema = 'answer.json'")
    found = rows("scan", save(good_refund()), "--settings", "config/m.toml", "--all")
    assert [row["slug"] for row in found] == ["answer-breaks-schema"]


def test_strict_approval_as_a_flag(rows, save):
    found = rows("scan", save(good_refund()), "--strict-approval", "--all")
    assert [row["slug"] for row in found] == ["issue_refund-without-approval"]

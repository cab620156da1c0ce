import pytest
from hypothesis import given
from hypothesis import strategies as st

from misstep import scan
from misstep.core.masking import mask, masked
from misstep.core.quotes import excerpt, tail
from tests.builder import false_refund, read

# Built from parts, so that no scanner takes this file for a leak.
SECRET = "Zq7" + "x9Lm" * 6
KEY_PREFIXES = (
    "sk_live_ rk_test_ whsec_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xoxb- xapp- hf_ npm_ pypi- gsk_ xai- AIza ya29."
    " SG."
)


@pytest.mark.parametrize(
    "template",
    [
        "key sk-proj-{}",
        "ghp_{}",
        "bad token:\\nghp_{}",
        "mysql -u root -p{} shop",
        "curl -s -u admin:{} localhost",
        "deploy --password '{}'",
        "Authorization: Bearer {}",
        "postgres://app:{}@db/shop",
        '{{"api_key": "{}"}}',
        '{{\\"password\\": \\"{}\\"}}',
        "export AWS_SECRET_ACCESS_KEY={}",
        "https://example.com/?token={}&page=2",
        "my password is {}",
        "set the Password to '{}'",
        "PASSPHRASE: {}",
        "Credentıals: {}",
        "authorization: basic {}",
        "hooks.slack.com/services/{}",
        "eyJ{0}.{0}.",
        "mariadb -p{}",
        "sshpass -p {}",
        "docker login -u ana -p {}",
        "wget --user=ana:{}",
        "deploy --api-key {}",
        "deploy --secret {}",
        "deploy --token {}",
        *(f"{prefix}{{}}" for prefix in KEY_PREFIXES.split()),
        "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_secrets_are_masked(template):
    hidden = mask(template.format(SECRET))
    assert SECRET[:8] not in hidden
    assert "[secret]" in hidden


@pytest.mark.parametrize(
    "text",
    [
        "token = lexer.next()",
        "Reset your password today",
        '{"max_tokens": 100000}',
        "task-runner-for-everyone-2",
        "order A-1001",
        "npm_install_task_01",
        "mkdir -p build",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert mask(text, personal=True) == text


@pytest.mark.parametrize(
    "detail",
    [
        "ana@example.com",
        "+44 20 7946 0958",
        "(555) 010-4477",
        "4111 1111 1111 1111",
        "DE89370400440532013000",
        "12 Alder Street",
        "555-010-4477",
        "078-05-1120",
        "203.0.113.9",
    ],
)
def test_personal_details_are_masked_only_on_request(detail):
    assert mask(f"Use {detail}.") == f"Use {detail}."
    assert not any(part in mask(f"Use {detail}.", personal=True) for part in detail.split())


@pytest.mark.parametrize(
    "key", "Surname DOB date_of_birth birthDate address1 street ZIP postal_code ssn passport_number".split()
)
def test_a_personal_detail_is_masked_by_its_key_in_text(key):
    assert mask(f"{key}: 'x'", personal=True) == f"{key}: '[personal]'"


def test_a_name_that_a_field_gives_away_is_masked_in_prose_and_ids():
    texts = ['{"first_name": "Odile", "user": "odile_41"}', "Thanks, Odile!"]
    assert "odile" not in " ".join(masked(texts, personal=True)).lower()


def test_a_secret_is_masked_by_its_key_in_structured_data():
    assert masked({"headers": {"api_key": "plain"}, "team": "plain"}) == {
        "headers": {"api_key": "[secret]"},
        "team": "plain",
    }


@given(st.integers(0, 300), st.integers(0, 300), st.sampled_from(["sk-{}", "password: '{}'", "Bearer {}"]))
def test_a_quote_never_holds_a_piece_of_a_secret_that_masking_would_miss(before, after, template):
    text = f"{'.' * before}{template.format(SECRET)}{',' * after}"
    for quote in (excerpt(text), tail(text), excerpt(text, before + 12)):
        assert quote in text
        assert "x9L" not in mask(quote)


def test_masked_ids_stay_distinct_and_nested_records_are_masked_too():
    runs = [false_refund(id=f"{name}@example.com", metadata={f"ghp_{SECRET}": 1}) for name in ("ana", "bo")]
    hidden = masked(scan(runs), personal=True)
    assert len(set(hidden.modes[0].traces)) == 2
    assert "example.com" not in repr(hidden)
    assert SECRET not in repr(masked(read(runs[0])))


@pytest.mark.parametrize(
    "around", ["\x1b[32m{}\x1b[0m", "\\u001b[1m{}", "我的密钥是{}。", "キーは{}です", "Bearer%20{}", "key%3D{}&a=1"]
)
@pytest.mark.parametrize("key", ["sk-ant-api03-Ab3dEf6hIj9kLm2nOp5qRs8t", "AKIAIOSFODNN7EXAMPLE", "ASIA" + "X" * 16])
def test_a_key_is_found_with_no_space_before_it(around, key):
    assert mask(around.format(key)) == around.format("[secret]")


def test_a_password_is_found_after_a_coloured_name():
    assert "hunter2" not in mask("\x1b[34mpassword\x1b[0m: hunter2Xyz9")


@pytest.mark.parametrize(
    "text", ["curl -u józef:hunter22 https://x.test", "-----BEGIN PRIVATE KEY-----\nMIIEvQ\u00a0hunter22\n"]
)
def test_a_character_beyond_ascii_does_not_hide_the_secret_after_it(text):
    assert "hunter22" not in mask(text)


def test_the_longest_name_is_masked_and_a_word_that_only_holds_one_is_not():
    texts = ["My name is Ann", "My name is Ann-Marie", "Ann-Marie's Annex: ann_1, joann_2, x_ann"]
    assert masked(texts, personal=True)[2] == "[name]'s Annex: [name]_1, joann_2, x_[name]"

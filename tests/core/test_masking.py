import json
from importlib.resources import files

import pytest
from hypothesis import given
from hypothesis import strategies as st

from misstep import scan
from misstep.core.masking.gate import mask, masked
from misstep.core.quotes import excerpt, tail
from tests.builder import false_refund, read, run, say, use, user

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
        "DB_PASS={}\nDB_USER=app",
        "Server=db;Uid=sa;Pwd={};",
        "STRIPE_KEY={}",
        "Set-Cookie: sid={}; Path=/; HttpOnly",
        '{{"Cookie": "theme=dark; _sess={}"}}',
        "https://a.blob.example/c?sv=2024&sig={}&sp=r",
        "https://b.example/o?X-Amz-Signature={}",
        "<db:password encrypted='no'>{}</db:password>",
        '<add key="ClearTextPassword" value="{}" />',
        "<property><name>db.password</name><value>{}</value></property>",
        "- name: DB_PASSWORD\n  value: {}",
        '[{{"name": "API_TOKEN", "value": "{}"}}]',
        "kind: Secret\nmetadata:\n  name: db\ndata:\n  url: {}\n",
        "apiVersion: v1\ndata:\n  tls.crt: {}\nkind: Secret",
        '{{"auths":{{"r.example":{{"auth":"{}=="}}}}}}',
        "client_secret: |\n  {}\n",
        "define('DB_PASSWORD', '{}');",
        "os.environ['OPENAI_API_KEY'] = '{}'",
        "'password' => '{}',",
        'password: str = "{}"',
        "spring.datasource.password={}",
        "machine example.com login ana password {}",
        "//registry.example/:_authToken={}",
        "CREATE USER app IDENTIFIED BY '{}';",
        "redis-cli -h db -a {} ping",
        "user,password,role\nana,{},admin",
        "| user | api_key |\n|---|---|\n| ana | {} |",
        "**Password:** {}",
        "The API key for staging is {}.",
        "mi contraseña es {}",
        "Mon mot de passe est {}",
        "Passwort: {}",
        "мой пароль: {}",
        "我的密码是{}。",
        "パスワードは{}です",
        "비밀번호는 {}",
        "-----BEGIN PGP PRIVATE KEY BLOCK-----\nVersion: 2\n\n{}\n-----END PGP PRIVATE KEY BLOCK-----",
        *(f"{prefix}{{}}" for prefix in KEY_PREFIXES.split()),
        "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_secrets_are_masked(template):
    hidden = mask(template.format(SECRET))
    assert SECRET[:8] not in hidden
    assert "[secret]" in hidden
    assert mask(hidden) == hidden


@pytest.mark.parametrize(
    "template", ["DB_PASS={}\nA=1", "password: {}\n", 'token = "{}"', "- name: PASSWORD\n  value: {}", "Cookie: a={}"]
)
def test_a_secret_is_masked_inside_json_however_deep(template):
    text = f"first line\n{template.format(SECRET)}"
    for _ in range(2):
        text = json.dumps({"output": text})
        assert SECRET[:8] not in mask(text)
        assert json.loads(mask(text))


def test_each_providers_token_is_masked():
    table = files("misstep.core.masking").joinpath("tokens.tsv").read_text().splitlines()[1:]
    assert len(table) > 100
    for prefix, _, longest, rule in (row.split("\t") for row in table):
        token = (prefix + SECRET * 20)[: min(int(longest), 300)]
        assert mask(f"use {token}.") == "use [secret].", rule


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        ("Pay with 4242 4242 4242 4242 12/27 737", "Pay with [card] 12/27 [card code]"),
        ("5555-5555-5555-4444, CVC: 123", "[card], CVC: [card code]"),
        ("Amex 378282246310005, security code is 1234", "Amex [card], security code is [card code]"),
        ('{"card_number": "4000123412341234", "cvv": 737}', '{"card_number": "[card]", "cvv": [card code]}'),
        ("Use 078-05-1120, or SSN 219 09 9999.", "Use [id number], or SSN [id number]."),
        ("Passport number: HGK137803, CPF 123.456.789-09", "Passport number: [id number], CPF [id number]"),
        ("身份证11010519491231002X", "身份证[id number]"),
        ("my PIN is 4821", "my PIN is [secret]"),
        *((text, text) for text in ("4242 4242 4242 4241", '"order_id": "4242424242424242"', "pi 3.4242424242424242")),
    ],
)
def test_cards_and_government_ids_are_masked_by_default(text, hidden):
    assert mask(text) == hidden


def test_a_value_is_followed_through_its_run_in_each_spelling():
    found = run(
        user("Log in as ana, card 4242 4242 4242 4242, cvv 737."),
        say("What is your password?"),
        user("sunflower"),
        use("read_file", 'DB_PASS="p@ss/w0rd"', path=".env"),
        use("connect", "refused: p@ss/w0rd", url="db?login=p%40ss%2Fw0rd", word="sunflower", n="4242424242424242"),
        say("I tried sunflower and 737 on the order for $737.00, and the sunflowers."),
    )
    shown = masked(read(found))
    said = " ".join(text for step in shown.messages for text in step.texts())
    assert not any(value in said for value in ("w0rd", "4242", "sunflower ", 'sunflower"'))
    assert (
        shown.messages[-1].content == "I tried [secret] and [card code] on the order for $737.00, and the sunflowers."
    )


def test_a_password_that_is_a_plain_word_leaves_the_names_of_things_alone():
    shown = masked(read(run(user("password: lookup"), use("lookup", "ok"))))
    assert (shown.messages[0].content, shown.messages[1].tool_calls[0].function.name) == (
        "password: [secret]",
        "lookup",
    )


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
        "max_tokens=100 next_page_token=Zq7x9Lm2Zq7x9Lm2",
        "login(user, password=password, token=self.token)",
        "    password = form.cleaned_data['password']",
        "def connect(password: str, api_key: Optional[str] = None):",
        "password_file: /run/secrets/db, PWD=/home/ana/shop, API_KEY=${API_KEY}",
        "PASS: test/01-factorial.scm\nIf I pass `shop_id=1` it works",
        "The password is incorrect. Your password is too short.",
        '{"session_id": "7f3a9c1e-22b4-4a51", "idempotency_key": "k8Jd72hsQp", "key": "PROJ-1234"}',
        "commit 4b1d0c9e2f7a41d3b8e6f5a09c7d21e3f4a5b6c7d8e9f00112233445566778899",
        "pip install hf_xet-1.6.0-cp38-abi3-manylinux2014_x86_64.whl",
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
        "4111 1111 1111 1112",
        "DE89370400440532013000",
        "12 Alder Street",
        "555-010-4477",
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

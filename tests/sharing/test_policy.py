import json

import pytest

from unwind_server.artifacts import assignments, paths
from unwind_server.artifacts.policy import is_artifact, refusals

# Made up, and put together here so that no scanner takes this file for a leak.
NOISE = "q7Lm2Zr9Tb4Wx1Kc8Hn3Vd6Js5Fg0PyAe"
GITHUB = f"ghp_{NOISE}abc"


def found(text, path="layers/a.md", encoding="utf-8"):
    return refusals(path, text.encode(encoding), allows_quotes=True)


@pytest.mark.parametrize(
    "path",
    [
        "spec.json",
        "spec.yml",
        "baseline.json",
        "layers/api/größe und mehr.md",
        "gaps/register.json",
        "interviews/briefs/ops/orders.form.md",
        "interviews/responses/call.txt",
        "slices/orders/marks.json",
        "slices/orders/docs/deep/a.md",
        "scenarios/goldens/a.json",
        "evidence/observed.json",
        "report/gaps.md",
    ],
)
def test_artifacts(path):
    assert is_artifact(path)


@pytest.mark.parametrize(
    "path",
    [
        *("", "team.json", "play.json", "spec.json.1.bak", "spec.json\n", "/spec.json", "layers/app.py"),
        *("layers/../../a.md", "layers//a.md", "layers/./a.md", "layers/.git/a.md", "layers/GIT~1/a.md"),
        *("layers\\a.md", "layers/..\\a.md", "layers/c:a.md", "layers/nul.md", "layers/a /b.md"),
        *("layers/a\0.md", "layers/\udcff.md", "layers/a.md/b.md", "slices/Orders/slice.json"),
        *("interviews/responses/app.js", ".sync/state.json", f"layers/{'é' * 200}.md"),
    ],
)
def test_what_is_no_artifact(path):
    assert [one.code for one in refusals(path, b"{}", True)] == ["not-an-artifact"]


def test_a_spec_may_be_larger_than_other_files(monkeypatch):
    monkeypatch.setattr(paths, "MAX_FILE_BYTES", 10)
    assert [one.code for one in found("{}" + " " * 9, "baseline.json")] == ["too-large"]
    assert not found("{}" + " " * 8, "baseline.json")
    assert not found("{}" + " " * 9, "slices/a/spec.fragment.json")


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("layers/a.md", b"PK\3\4\0\0"),
        ("layers/a.md", b"x" * 2000 + GITHUB.encode("utf-16-le")),
        ("baseline.json", b"def main(): pass"),
        ("baseline.json", b"[" * 100_000),
    ],
    ids=["binary", "mixed", "source", "deep"],
)
def test_a_file_must_be_what_its_name_says(path, content):
    assert [one.code for one in refusals(path, content, True)] == ["unreadable"]


@pytest.mark.parametrize(
    ("form", "secret"),
    [
        ("{}", GITHUB),
        ("use {} here", f"uwt_{NOISE}"),
        ("id={}", "AKIA" + NOISE[:16].upper()),
        ("`{}`", f"sk_live_{NOISE}"),
        ("{}", f"sk-ant-api03-{NOISE}"),
        ("{}", f"xoxb-1234-{NOISE}"),
        ("{}", f"eyJ{NOISE}.eyJ{NOISE}.{NOISE}"),
        ("-----BEGIN RSA PRIVATE" + " KEY-----\n{}", NOISE * 2),
        ("postgres://shop:{}@db.internal/shop", "tulips"),
        ("redis://:{}@cache", "k3yb0ard"),
        ("Authorization: Bearer {}", NOISE),
        ("password: {}", "hunter2"),
        ("**Password:** `{}`", "Tr0ub4dor&3"),
        ('db_password = "{}"', "correcthorsebattery"),
        ("DB_PASSWORD={}", "correcthorsebattery"),
        ("Server=db;Pwd={};Port=1", "Winter2024!"),
        ('"clientSecret": "{}",', NOISE),
        ("aws_secret_access_key = {}", f"{NOISE[:9]}/{NOISE[9:]}"),
        ("apiKey: '{}'", NOISE.lower()),
        (r'"password": "\"{}\""', "correcthorse"),
        (r'"expression": "body.password == \"{}\""', "opensesame1"),
        ('"password": {{"type": "string", "default": "{}"}}', "Winter2024!"),
        ("{{name: api_token, type: string, default: {}}}", NOISE),
    ],
)
def test_a_secret_is_named_by_its_line_and_never_shown(form, secret):
    [refusal] = found(f"# Notes\r\n\r\n{form.format(secret)}\r\n")
    assert (refusal.code, refusal.line) == ("secret", 3)
    assert str(refusal).startswith("layers/a.md:3: it has ")
    assert secret[-6:] not in repr(refusal)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32", "utf-8-sig", "latin-1"])
def test_a_secret_is_found_in_any_encoding(encoding):
    assert [one.line for one in found(f"é\n{GITHUB}", encoding=encoding)] == [2]


@pytest.mark.parametrize(
    "spelled",
    [
        "".join(f"\\u{ord(one):04x}" for one in GITHUB),
        f"first\\n{GITHUB}",
        "mysql:\\/\\/root:tulips@db",
        json.dumps(json.dumps({"password": "hunter22"}))[1:-1],
    ],
)
def test_a_secret_is_found_behind_escapes(spelled):
    assert [one.line for one in found(f'{{"a": "\\n\\u000a",\n"b": "{spelled}"}}', "baseline.json")] == [2]


@pytest.mark.parametrize(
    "text",
    [
        '"password": "body.password1"',
        '"password": "password2"',
        '"password": "string"',
        '"password": "$call4"',
        '"expression": "secret_key == sentinel"',
        '"hashed_password": "sha256(user_in.password)"',
        '"token": "oauth2_access_token_v2"',
        '"secret": "config(\\"JWT_SECRET_V2\\")"',
        '"password": {"type": "string"}, "plan": {"default": "tier2b4u"}',
        "password: Pw1!${unique}",
        "bearer: ${env.SHOP_ADMIN_TOKEN}",
        "password: must have 8 characters",
        "Password: required",
        "bypass: level3x",
        "postgres://user:password@db/shop and amqp://guest:guest@localhost and x://u:${PASS}@h",
        "https://example.com:8080/a@b",
        "AKIAIOSFODNN7EXAMPLE",
        'key.startswith("-----BEGIN PRIVATE KEY-----")',
        "Bearer authentication_is_required",
        f"digest: {NOISE}",
    ],
)
def test_names_code_and_stand_ins_are_no_secrets(text):
    assert not found(text)


def test_a_digest_under_an_id_that_ends_in_password_is_no_secret():
    digest = "35a5a3fa4f77"
    assert not found(json.dumps({"operation:login.py:reset_password": digest}), "slices/a/slice.json")
    assert found(json.dumps({"reset_password": digest}), "slices/a/slice.json")


def test_a_marker_lets_one_value_pass():
    [first, _] = found(text := f"password: hunter2\n{GITHUB}\n")
    assert [one.line for one in found(f"{text}<!-- unwind-not-secret: {first.fingerprint} -->")] == [2]


@pytest.mark.parametrize(
    "piece", ["password=", "eyJ", "eyJa-", "://a:", "\\", " ", "default: a1b2c3 ", "sk-"]
)
def test_a_long_repeat_is_judged_at_most_once_for_each_piece(piece, monkeypatch):
    lengths = []
    monkeypatch.setattr(assignments, "_kind", lambda _, value, __: lengths.append(len(value)))
    assert not found(piece * 20_000)
    assert sum(lengths) <= len(piece) * 20_000

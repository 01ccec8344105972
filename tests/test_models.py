"""Filling a hole through both SDKs, against a scripted server, and the settings that choose them."""

import asyncio
import json
import sys

import pytest

from tests.scripted_model import SILENCE, Raw, ScriptedModel, write_settings
from unwind_analysis.text import Text
from unwind_play.filling.filler import Filler, Order
from unwind_play.filling.log import DecisionLog, digest_of, log_file
from unwind_play.filling.providers import find_provider
from unwind_play.filling.settings import FillSettings, SettingsError, settings_file

HOLE = Text.of("function f() {\n  // @unwind-hole id=a\n  // @unwind-hole-end\n}\n")
KEY = "key-of-the-test"
BUSY = Raw(429, {"error": {"message": f"Slow down, {KEY}."}})

pytestmark = pytest.mark.usefixtures("own_home")
both = pytest.mark.parametrize("sdk", ["openai", "anthropic"])


@pytest.fixture
def model():
    with ScriptedModel() as server:
        yield server


async def fill(root, model, sdk, *script, holes=1, **settings):
    model.script += script
    write_settings(**model.settings(sdk, **{"fillKey": KEY} | settings))
    filler = Filler(DecisionLog(root), lambda: find_provider(root))
    return [one async for one in filler.fill([Order("a", "a.js", HOLE, "", list)] * holes)][-1]


def logged(key="outcome"):
    assert KEY not in log_file().read_text()
    return [json.loads(line)[key] for line in log_file().read_text().splitlines()]


@both
async def test_an_answer_is_taken_and_logged(root, model, sdk):
    outcome = await fill(root, model, sdk, "Here:\n```js\nimport x from 'x';\n\nreturn x;\n```")
    assert (outcome.code, outcome.by) == ((("return x;",), ("import x from 'x';",)), f"{sdk}:scripted")
    ((path, headers, body),) = model.requests
    assert (path, headers.get("authorization"), headers.get("x-api-key"), body["model"]) == {
        "openai": ("/v1/chat/completions", f"Bearer {KEY}", None, "scripted"),
        "anthropic": ("/v1/messages", None, KEY, "scripted"),
    }[sdk]
    assert (logged(), logged("promptHash")) == (["accepted"], [digest_of(model.prompts[0])])
    assert logged("latencyMs")[0] > 0


@both
async def test_wrong_code_goes_back_with_the_reason(root, model, sdk):
    outcome = await fill(root, model, sdk, "return (1;", "}\nfunction g() {", "return 1;")
    assert (outcome.code.lines, logged()) == (("return 1;",), ["rejected", "rejected", "accepted"])
    assert "return (1;\n\nIt was refused: the answer does not parse" in model.prompts[1]
    assert "closes the code around the hole" in model.prompts[2] and "(1;" not in model.prompts[2]


@both
async def test_prose_leaves_the_hole_unfilled_after_the_last_attempt(root, model, sdk):
    outcome = await fill(root, model, sdk, "I cannot write that.", "Sorry", fillAttempts=2)
    assert (outcome.code, outcome.reason) == (None, "the answer holds no code (the last of 2 attempts)")


@both
async def test_a_429_is_waited_out_but_not_for_ever(root, model, sdk):
    assert (await fill(root, model, sdk, BUSY, "return 1;")).code
    outcome = await fill(root, model, sdk, BUSY, BUSY, BUSY)
    assert outcome.reason == f"{model.address} answered 429: Slow down, …"
    assert (model.script, logged()) == ([], ["accepted", "failed"])


@both
async def test_a_call_ends_at_its_time_limit(root, model, sdk):
    outcome = await fill(root, model, sdk, SILENCE, fillTimeoutSeconds=0.3)
    assert (outcome.reason, logged()) == (f"{model.address} gave no answer within 0.3 seconds", ["failed"])


@both
async def test_cancelling_hangs_up(root, model, sdk):
    filling = asyncio.ensure_future(fill(root, model, sdk, SILENCE))
    assert await asyncio.to_thread(model.is_holding.wait, 60)
    filling.cancel()
    await asyncio.wait([filling])
    assert await asyncio.to_thread(model.has_hung_up.wait, 60)
    assert (filling.cancelled(), logged()) == (True, ["cancelled"])


@both
async def test_nothing_from_the_environment_is_sent_and_no_redirect_is_followed(
    root, model, sdk, monkeypatch
):
    with ScriptedModel() as other:
        for name in ("API_KEY", "ADMIN_KEY", "AUTH_TOKEN", "ORG_ID", "PROJECT_ID"):
            monkeypatch.setenv(f"{sdk.upper()}_{name}", "ambient")
        monkeypatch.setenv(f"{sdk.upper()}_CUSTOM_HEADERS", "Authorization: ambient\nX-Team: ambient")
        for name in (f"{sdk.upper()}_BASE_URL", "HTTP_PROXY", "http_proxy"):
            monkeypatch.setenv(name, other.address)
        outcome = await fill(root, model, sdk, Raw(307, {}, [("Location", other.address)]), fillKey="")
        assert (outcome.reason.endswith("307: a redirect is not followed"), other.requests) == (True, [])
    ((_, headers, _),) = model.requests
    assert "ambient" not in str(headers) and not {"authorization", "x-api-key"} & headers.keys()


@both
@pytest.mark.parametrize("body", [{}, [], "text", {"choices": [], "content": [3]}])
async def test_a_server_of_another_kind_is_named(root, model, sdk, body):
    assert "does not answer in the protocol" in (await fill(root, model, sdk, Raw(200, body))).reason


@both
async def test_an_answer_that_was_cut_off_is_not_used(root, model, sdk):
    choice = {"message": {"content": "a();"}, "finish_reason": "length"}
    body = {"choices": [choice], "content": [{"type": "text", "text": "a();"}], "stop_reason": "max_tokens"}
    assert "cut off" in (await fill(root, model, sdk, Raw(200, body))).reason


async def test_a_run_stops_calling_a_server_that_keeps_refusing(root, model):
    outcome = await fill(root, model, "openai", *[Raw(401, {})] * 3, holes=5)
    assert (len(model.requests), "was not asked" in outcome.reason) == (3, True)


async def test_a_key_can_be_in_a_variable_that_the_settings_name(root, model, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    await fill(root, model, "openai", "a();", fillKey="", fillKeyVariable="MY_KEY")
    assert model.requests[0].headers["authorization"] == f"Bearer {KEY}"


def test_the_editor_s_model_never_gets_the_file_s_key(root, model):
    write_settings(**model.settings(fillKey=KEY))
    assert (
        find_provider(root, FillSettings(fillAddress="http://127.0.0.1/")).settings.fill_address
        == model.address
    )
    assert find_provider(root, FillSettings(**model.settings("anthropic"))).settings.key() == ""


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("", "no model is set, so nothing was sent: set fillProvider"),
        ("fillProvider = openai", "settings.toml is not TOML"),
        ('provider = "openai"', "provider is no setting; did you mean fillProvider?"),
        ('fillProvider = "other"', "settings.toml: fillProvider: Input should be"),
        ('fillProvider = "openai"\nfillModel = "m"', "fillAddress must be set too"),
        ('fillAddress = "localhost:8080"', "fillAddress: it must be a URL"),
        (f'fillAddress = "http://me:{KEY}@localhost"', "no password"),
        ("fillAttempts = 99", "fillAttempts: Input should be less"),
    ],
)
def test_wrong_settings_are_named(root, written, message):
    write_settings()
    settings_file().write_text(written)
    with pytest.raises(SettingsError) as raised:
        find_provider(root)
    assert message in str(raised.value) and KEY not in str(raised.value)


def test_a_missing_sdk_names_the_extra(root, model, monkeypatch):
    monkeypatch.setitem(sys.modules, "anthropic", None)
    with pytest.raises(SettingsError, match=r"unwind-lsp\[models\]"):
        find_provider(root, FillSettings(**model.settings("anthropic")))

"""Call a server through OpenAI's or Anthropic's SDK, with nothing but what the user's settings say."""

from typing import NamedTuple
from urllib.parse import urlsplit

import httpx2

from unwind_model.hosts import is_loopback
from unwind_play.filling.settings import FillSettings
from unwind_play.fills import FillError

_MOST_TOKENS = 8_192
# The SDKs wait and send again after a 429, a 5xx or a lost connection.
_RESENDS = 2
_LONGEST_COMPLAINT = 300
# Given no key, the SDKs would look for one in the environment and in the home folder. This one is never sent.
_STAND_IN_KEY = "unused"
_SENT_HEADERS = frozenset(
    {"host", "accept", "accept-encoding", "content-type", "content-length", "user-agent", "anthropic-version"}
)


class _Answer(NamedTuple):
    text: str
    is_cut_off: bool


async def ask_server(settings: FillSettings, prompt: str) -> str:
    ask = _ask_openai if settings.fill_provider == "openai" else _ask_anthropic
    try:
        async with _transport(settings) as transport:
            answer = await ask(settings, transport, prompt.encode(errors="replace").decode())
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        # The SDKs hand on whatever a server sends with status 200.
        raise FillError(
            f"{settings.fill_address} does not answer in the protocol of {settings.fill_provider}"
        ) from error
    if answer.is_cut_off:
        raise FillError("the model's answer was cut off at its limit of tokens")
    return answer.text


def _transport(settings: FillSettings) -> httpx2.AsyncClient:
    key = settings.key()

    async def set_headers(request: httpx2.Request) -> None:
        """The SDKs add headers from the environment, which were meant for their makers' own servers."""
        for name in request.headers.keys() - _SENT_HEADERS:
            del request.headers[name]
        if key and settings.fill_provider == "openai":
            request.headers["Authorization"] = f"Bearer {key}"
        elif key:
            request.headers["X-Api-Key"] = key

    return httpx2.AsyncClient(
        follow_redirects=False,
        # What is meant for this machine must not go through a proxy.
        trust_env=not is_loopback(urlsplit(settings.fill_address).hostname or ""),
        event_hooks={"request": [set_headers]},
    )


async def _ask_openai(settings: FillSettings, transport: httpx2.AsyncClient, prompt: str) -> _Answer:
    import openai

    client = openai.AsyncOpenAI(
        api_key=_STAND_IN_KEY,
        base_url=settings.fill_address,
        http_client=transport,
        max_retries=_RESENDS,
        timeout=None,
    )
    try:
        completion = await client.chat.completions.create(
            model=settings.fill_model,
            messages=[{"role": "user", "content": prompt}],
            max_completion_tokens=_MOST_TOKENS,
        )
    except openai.APIStatusError as error:
        raise _refusal(settings, error.response) from None
    except openai.APIError as error:
        raise _unreachable(settings, error) from None
    choice = completion.choices[0]
    return _Answer("".join(choice.message.content or ""), choice.finish_reason == "length")


async def _ask_anthropic(settings: FillSettings, transport: httpx2.AsyncClient, prompt: str) -> _Answer:
    import anthropic

    client = anthropic.AsyncAnthropic(
        api_key=_STAND_IN_KEY,
        # The SDK adds the version itself, where OpenAI's wants it in the address.
        base_url=settings.fill_address.rstrip("/").removesuffix("/v1"),
        http_client=transport,
        max_retries=_RESENDS,
        timeout=None,
        open_telemetry=False,
    )
    try:
        message = await client.messages.create(
            model=settings.fill_model, messages=[{"role": "user", "content": prompt}], max_tokens=_MOST_TOKENS
        )
    except anthropic.APIStatusError as error:
        raise _refusal(settings, error.response) from None
    except anthropic.APIError as error:
        raise _unreachable(settings, error) from None
    text = "".join(block.text for block in message.content if block.type == "text")
    return _Answer(text, message.stop_reason == "max_tokens")


def _refusal(settings: FillSettings, response: httpx2.Response) -> FillError:
    try:
        said = str(response.json()["error"]["message"])
    except (LookupError, TypeError, ValueError):
        said = "a redirect is not followed" if response.is_redirect else response.reason_phrase
    if key := settings.key():
        said = said.replace(key, "…")
    said = " ".join(said.split())[:_LONGEST_COMPLAINT].rstrip(".")
    return FillError(f"{settings.fill_address} answered {response.status_code}: {said}")


def _unreachable(settings: FillSettings, error: Exception) -> FillError:
    return FillError(f"{settings.fill_address} could not be reached: {str(error.__cause__ or '') or error}")

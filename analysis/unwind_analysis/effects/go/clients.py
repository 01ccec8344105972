"""Outbound HTTP, with net/http and resty."""

import re

from unwind_analysis.detail.chains import chain_of
from unwind_analysis.effects.values import library_in, path_of
from unwind_analysis.evaluate.values import text_of
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.shapes.steps import Step

_CLIENT = re.compile(
    r"(net/http|github\.com/hashicorp/go-retryablehttp)(\.(DefaultClient|(New)?Client\(\)))?\.\w+"
)
_RESTY = ("github.com/go-resty/resty.", "resty.dev.", "gopkg.in/resty.")
_VERBS = ("Get", "Head", "Post", "PostForm", "Put", "Patch", "Delete", "Options")
_MAKERS = ("NewRequest", "NewRequestWithContext")


class GoClients(Effect):
    name = "go-clients"
    title = "net/http's client and resty"
    covers = "`http.Get` and its like, `NewRequest` with `Client.Do`, and resty's requests"
    omits = "A client's base URL; gRPC"
    calls = frozenset({*_VERBS, *_MAKERS, "Do", "Execute"})

    def effect(self, call: Call) -> Step | None:
        path = path_of(call)
        requests = call.tracer.state.setdefault(self.name, {})
        is_resty = path.startswith(_RESTY) and "header" not in path.lower().rpartition("().")[2]
        if not (is_resty or _CLIENT.fullmatch(path)):
            return None
        if call.name in _VERBS:
            return Step("http", action=call.name.removesuffix("Form").upper(), expression=call.spell(0))
        if call.name == "Do":
            request = library_in(call.arguments.get(0))
            links = chain_of(request).links if request else ()
            verb, url = next((requests[one.at] for one in links if one.at in requests), (None, None))
            return Step("http", action=verb, expression=url)
        first = int(call.name.endswith("Context"))
        verb, url = requests[call.node.at] = text_of(call.arguments.get(first)), call.spell(first + 1)
        return Step("http", action=verb, expression=url) if call.name == "Execute" else None

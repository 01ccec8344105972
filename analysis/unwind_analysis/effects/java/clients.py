"""Outbound HTTP, with Spring's clients and with the interfaces that Feign implements."""

import json
import re

from unwind_analysis import ir
from unwind_analysis.detail.chains import chain_of
from unwind_analysis.effects.java.calls import Target, library_class, result_type, target_of
from unwind_analysis.evaluate.values import Class, Value
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.flows.spelling import is_secret
from unwind_analysis.shapes.steps import Step
from unwind_analysis.typings.java.marks import Marks, lineage, methods_of, type_name

_VERBS = ("get", "head", "post", "put", "patch", "delete", "options")
_OF_TEMPLATE = re.compile(rf"({'|'.join(_VERBS)})(For\w+)?")
_SENDS = ("retrieve", "exchange", "exchangeToMono", "exchangeToFlux")
_MAPPING = re.compile(r"(Get|Post|Put|Patch|Delete|Request|Http)(?:Mapping|Exchange)")
_OTHERS = {("HttpClient", "send"), ("HttpClient", "sendAsync"), ("OkHttpClient", "newCall")}
_OTHERS |= {("HttpClient", "execute"), ("CloseableHttpClient", "execute")}


class JavaClients(Effect):
    name = "java-clients"
    title = "RestTemplate, WebClient, RestClient and Feign"
    covers = "Their requests, `@HttpExchange` interfaces, and those of the JDK, Apache and OkHttp"
    omits = "A client's base URL; the URL of a request that is an object; Feign's fallbacks"

    def perform(self, call: Call) -> Value | None:
        target = target_of(call)
        step = self._declared(call, target) if target and target.method else self._of_library(call)
        if step is None:
            return None
        call.stands_for(call.tracer.add(step))
        if target:
            return self.session.typed(result_type(self.session, target))
        wanted = next((one for one in call.arguments.positional if isinstance(one, Class)), None)
        return self.session.typed(wanted) if wanted and call.name.endswith("ForObject") else call.proceed()

    def _of_library(self, call: Call) -> Step | None:
        owner = library_class(call)
        if owner.endswith(("RestTemplate", "RestOperations")) and call.path.count("(") == 1:
            found = _OF_TEMPLATE.fullmatch(call.name)
            if call.name in ("exchange", "execute"):
                return Step("http", action=_verb_in(call.arguments.get(1)), expression=call.spell(0))
            return Step("http", action=found[1].upper(), expression=call.spell(0)) if found else None
        if owner in ("WebClient", "RestClient") and call.name in _SENDS:
            chain = chain_of(call.callee)
            verb = next((one.upper() for one in chain.names if one in _VERBS), None)
            method = chain.call("method")
            return Step(
                "http",
                action=verb or _verb_in(method.get(0) if method else None),
                expression=_uri(call, call.node),
            )
        return Step("http") if (owner, call.name) in _OTHERS else None

    def _declared(self, call: Call, target: Target) -> Step | None:
        """A fallback is the only class that implements a client, and so stands in its place."""
        vm = self.vm
        owner = Marks(vm, *lineage(vm, target.cls))
        if not (target.is_abstract or owner.has("FeignClient")):
            return None
        marks = Marks(vm, *(one for one in methods_of(vm, target.cls) if one.name == call.name))
        found = next(filter(None, map(_MAPPING.fullmatch, marks.names)), None)
        if not found or not (owner.has("FeignClient") or found[0].endswith("Exchange")):
            return None
        client, mapping = owner.get("FeignClient"), marks.get(found[0])
        service = client.text("name", "value")
        parts = (
            client.text("url") or (service and f"http://{service}"),
            client.text("path"),
            owner.get("RequestMapping", "HttpExchange").text("value", "path", "url"),
            mapping.text("value", "path", "url"),
        )
        first, *rest = [one for one in parts if one] or [""]
        url = "/".join((first.rstrip("/"), *(one.strip("/") for one in rest)))
        verbs = [*mapping.texts("method"), *mapping.words("method"), "GET"]
        verb = verbs[0] if found[1] in ("Request", "Http") else found[1].upper()
        return Step(
            "http",
            action=verb,
            expression=None if is_secret("", url) else json.dumps(url, ensure_ascii=False),
        )


def _verb_in(method: Value | None) -> str | None:
    name = type_name(method) if method else ""
    return name if name.lower() in _VERBS else None


def _uri(call: Call, link: ir.Node) -> str | None:
    if not (isinstance(link, ir.Call) and isinstance(link.callee, ir.Member)):
        return None
    is_given = link.callee.name == "uri" and link.arguments
    return call.tracer.spell(link.arguments[0]) if is_given else _uri(call, link.callee.owner)

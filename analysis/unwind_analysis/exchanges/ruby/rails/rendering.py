"""How a controller answers: `render`, `head`, redirects, files, `respond_to`, or implicitly."""

from collections.abc import Callable
from functools import partial

from unwind_analysis.detail.chains import texts_of
from unwind_analysis.detail.symbols import Reply, unknown
from unwind_analysis.evaluate.branches import circumstance, run_arm, unless_thrown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    Arguments,
    Builtin,
    Choice,
    Const,
    Library,
    Native,
    Obj,
    Unknown,
    Value,
    text_of,
)
from unwind_analysis.exchanges.ruby.macros import Declared, macros_of
from unwind_analysis.exchanges.ruby.rails.controller import Controller
from unwind_analysis.exchanges.ruby.rails.request import STATUS
from unwind_analysis.exchanges.ruby.rails.templates import Template, templates_of
from unwind_analysis.frameworks.rails.ruby import Options, is_set, options_of
from unwind_analysis.languages.ruby.calling import block_of, call_block
from unwind_analysis.languages.ruby.objects import Namespace
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import HTML, JSON, TEXT
from unwind_analysis.shapes.steps import Step
from unwind_analysis.validators.ruby.jbuilder import render_view
from unwind_analysis.validators.ruby.serializers.active_model import ActiveModelSerializers

_RESPONDING = frozenset({"#respond", "#to_format", "#to_json", "#api_behavior", "#display"})
_OK = Const(200)
_MEDIA_TYPES = {
    **dict.fromkeys(("html", "inline", "file"), HTML),
    **dict.fromkeys(("text", "plain", "body"), TEXT),
    "json": JSON,
    "jsonapi": "application/vnd.api+json",
    "xml": "application/xml",
    "js": "text/javascript",
    "csv": "text/csv",
    "pdf": "application/pdf",
    "atom": "application/atom+xml",
    "rss": "application/rss+xml",
    "turbo_stream": "text/vnd.turbo-stream.html",
}


def status_of(value: Value) -> Value:
    """Turn a symbol such as `:not_found` into a library's constant, which goes by the same name."""
    if isinstance(value, Choice):
        return Choice(tuple((when, status_of(one)) for when, one in value.options))
    text = text_of(value)
    return value if text is None else Const(text[:3]) if text[:3].isdigit() else Library(text)


def render(controller: Controller, called: Declared) -> Value:
    call = called.call
    first = next(iter(call.positional), None)
    if isinstance(first, Choice):
        plain = (called._replace(call=call._replace(positional=[one])) for _, one in alternatives(first))
        return [render(controller, one) for one in plain][-1]
    options = options_of(first) | call.options
    is_open = call.is_open or (type(first) is Unknown and first.text is None and not options)
    status = _status(controller, options, None if is_open else _OK)
    own_type = text_of(options.get("content_type"))
    if "json" in options:
        return controller.answer(_json(controller, options["json"], options, status, own_type))
    if kind := next((one for one in _MEDIA_TYPES if one in options), None):
        return controller.answer(Reply(status, media_type=own_type or _MEDIA_TYPES[kind]))
    if "nothing" in options:
        return controller.answer(Reply(status))
    named = next(filter(None, map(options.get, ("partial", "template", "action"))), first)
    is_partial, formats = "partial" in options, texts_of(options.get("formats"))
    names = texts_of(named) if named else [controller.action]
    found = [one for name in names for one in templates_of(controller, name, is_partial=is_partial)]
    given = options_of(options.get("locals"))
    if is_partial and names and "object" in options:
        given[text_of(options.get("as")) or names[0].rpartition("/")[2]] = options["object"]
    if "collection" in options or not _answer_with(controller, found, status, given, formats):
        chosen = controller.format or ("" if is_open or controller.is_api else "html")
        controller.answer(Reply(status, media_type=_MEDIA_TYPES.get(chosen)))
    return Const(True)


def render_implicitly(controller: Controller, *, is_defined: bool) -> None:
    """Without a template, an action that never answers by itself gives an empty response."""
    exchange = controller.exchange
    status = _status(controller, {}, _OK)
    if controller.has_answered or _answer_with(
        controller, templates_of(controller, controller.action), status
    ):
        return
    if controller.format:
        controller.answer(Reply(status, media_type=_MEDIA_TYPES.get(controller.format)))
    elif is_defined and not controller.is_open and not exchange.current.is_opaque:
        has_answer = any(one.is_success and one.step is exchange.current for one in exchange.notes.outcomes)
        if not has_answer and (controller.is_api or not controller.has_verb("GET")):
            controller.answer(Reply(204))


def head(controller: Controller, called: Declared) -> Value:
    given = called.call.positional
    return controller.answer(
        Reply(status_of(given[0]) if given else _status(controller, called.call.options, _OK))
    )


def redirect(controller: Controller, called: Declared) -> Value:
    status = called.call.options.get("status")
    return controller.answer(Reply(status_of(status) if status else 302))


def send_file(controller: Controller, called: Declared) -> Value:
    spelled = (called.text("type") or "").partition(";")[0]
    media_type = spelled if "/" in spelled else _MEDIA_TYPES.get(spelled, "application/octet-stream")
    status = _status(controller, called.call.options, _OK)
    return controller.answer(Reply(status, schema=schemas.BINARY, media_type=media_type))


def check_freshness(controller: Controller, called: Declared) -> Value:
    controller.exchange.respond(Reply(304))
    return unknown()


def respond_to(controller: Controller, called: Declared) -> Value:
    formats = _Formats(controller)
    for name in called.words:
        formats.offer(name, controller.exchange.vm, Arguments())
    if called.call.block:
        call_block(controller.exchange.vm, called.call.block, formats)
    controller.halt()
    return Const(True)


def respond_with(controller: Controller, called: Declared) -> Value:
    """Do what the Responders gem does, for the formats that the controller declares."""
    vm, method, options = controller.exchange.vm, controller.verb, called.call.options
    formats, resource = _Formats(controller), (called.call.positional or [unknown()])[-1]
    if options and not called.call.positional:
        # A hash that comes alone is the resource.
        resource, options = Obj(is_map=True, slots=dict(options.items())), {}
    if called.call.block:
        call_block(vm, called.call.block, formats)
    controller.asked.add(("controller", None))
    if _has_own_responder(controller):
        return controller.answer(Reply(_status(controller, options, _OK if method == "GET" else None)))
    declared = (name for one in macros_of(vm, controller.cls, "respond_to") for name in one.words)
    for name in [one for one in dict.fromkeys(declared) if one not in formats.offered]:
        views = [one for one in templates_of(controller, controller.action) if one.format == name]
        if method != "GET" and name == "json":
            controller.answer(Reply(422, media_type=JSON))
        if _answer_with(controller, views, _status(controller, options, _OK)) or name == "js":
            continue
        if name == "html":
            controller.answer(Reply(200, media_type=HTML) if method == "GET" else Reply(302))
        elif method in ("GET", "POST"):
            status = _status(controller, options, Const(200 if method == "GET" else 201))
            plain = Reply(status, media_type=_MEDIA_TYPES.get(name))
            controller.answer(_json(controller, resource, options, status, None) if name == "json" else plain)
        else:
            controller.answer(Reply(204))
    controller.halt()
    return Const(True)


ANSWERS: dict[str, Callable[[Controller, Declared], Value]] = {
    **dict.fromkeys(("redirect_to", "redirect_back", "redirect_back_or_to"), redirect),
    **dict.fromkeys(("send_data", "send_file", "send_stream"), send_file),
    **dict.fromkeys(("stale?", "fresh_when"), check_freshness),
    "render": render,
    "head": head,
    "respond_to": respond_to,
    "respond_with": respond_with,
}


class _Formats(Native):
    """What `respond_to` yields."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.offered: list[str] = []
        self._controller = controller

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return None if name.startswith(("<", "@")) or name == "send" else Builtin(partial(self.offer, name))

    def offer(self, name: str, vm: Machine, given: Arguments) -> Value:
        controller = self._controller
        self.offered.append(name)

        def answer() -> Value:
            call_block(vm, block_of(given))
            render_implicitly(controller, is_defined=False)
            return unknown()

        outer, halts = controller.format, controller.halts
        controller.format, controller.halts = None if name in ("any", "all") else name, []
        try:
            test = Step("condition", expression=f'format == "{name}"') if controller.format else None
            with controller.exchange.showing(test):
                run_arm(vm, circumstance("for one format"), partial(unless_thrown, answer))
        finally:
            controller.format, controller.halts = outer, halts
        return unknown()


def _has_own_responder(controller: Controller) -> bool:
    vm = controller.exchange.vm
    given = (one for macro in macros_of(vm, controller.cls, "responder=") for one in macro.call.positional)
    owners = (owner for one in given if isinstance(one, Namespace) for owner in one.ancestors(vm))
    return any(isinstance(one, Namespace) and _RESPONDING & one.slots.keys() for one in owners)


def _status(controller: Controller, options: Options, usual: Value | None) -> Value | None:
    given = (
        options["status"]
        if is_set(options.get("status"))
        else controller.exchange.vm.read(controller, STATUS)
    )
    return status_of(given) if given else usual


def _json(
    controller: Controller, value: Value, options: Options, status: Value | None, media_type: str | None
) -> Reply:
    exchange = controller.exchange
    if not exchange.is_probe:
        controller.asked.add(("controller", None))
        serialized = exchange.session.model(ActiveModelSerializers).render(controller, value, options)
        if serialized is not None:
            return Reply(status, schema=serialized, media_type=media_type)
    if chosen := {
        name: options[name] for name in ("only", "except", "include", "methods") if name in options
    }:
        passed = Obj(is_map=True)
        passed.slots.update(chosen.items())
        value = exchange.vm.call(exchange.vm.member(value, "as_json"), passed)
    # Text is sent as it is, and what it holds is not known.
    is_text = text_of(value) is not None or (isinstance(value, Unknown) and value.text is not None)
    return Reply(status, unknown() if is_text else value, media_type=media_type)


def _answer_with(
    controller: Controller,
    templates: list[Template],
    status: Value | None,
    given: Options | None = None,
    formats: list[str] | None = None,
) -> bool:
    wanted = formats or list(filter(None, [controller.format]))
    chosen = [one for one in templates if not wanted or one.format in wanted]
    for template in chosen:
        is_read = template.is_jbuilder and not controller.exchange.is_probe
        if is_read:
            # A view has the controller's helpers.
            controller.asked.add(("controller", None))
        with controller.exchange.showing(
            Step("convert", template.path.rpartition("views/")[2]) if is_read else None
        ):
            schema = render_view(controller, template.path, given or {}) if is_read else None
        controller.answer(Reply(status, schema=schema, media_type=_MEDIA_TYPES.get(template.format)))
    return bool(chosen)

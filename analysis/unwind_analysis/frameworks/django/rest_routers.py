"""Django REST framework's routers, `@action`, and the nested routers of its companions.

A router expands its `registry` by its `routes`. Both are plain values, and each step is a call through the
instance, since projects change them in subclasses.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from unwind_analysis.evaluate.branches import truth
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.operators import concatenate
from unwind_analysis.evaluate.values import (
    TRUE,
    Arguments,
    Builtin,
    Class,
    Const,
    Maybe,
    Native,
    Obj,
    Seq,
    Unknown,
    Value,
    derive,
    native_of,
    text_of,
    unknown_from,
)
from unwind_analysis.frameworks.django import paths
from unwind_analysis.frameworks.django.rest_routes import RouteRule, actions_of, default_rules, install_rules
from unwind_analysis.frameworks.django.urls import Urls
from unwind_analysis.frameworks.django.views import ClassView, Views
from unwind_analysis.routing.recorder import Recorder, alternatives
from unwind_analysis.routing.records import Piece, Variant

_ROUTER_FAMILIES = (
    "rest_framework.routers.",
    "rest_framework_nested.routers.",
    "rest_framework_mongoengine.routers.",
    "rest_framework_extensions.routers.Extended",
)


class Routers:
    """All the REST framework routers of one boot."""

    def __init__(self, recorder: Recorder, urls: Urls, views: Views) -> None:
        self.recorder = recorder
        self.urls = urls
        self.views = views
        vm = recorder.vm
        # One list for all routers, as in the library: a subclass that changes it changes them all.
        self.rules = default_rules()
        # By its item in a registry, where a viewset was registered.
        self.origins: dict[Value, Piece] = {}
        self.unexpanded: dict[Seq, RestRouter] = {}
        install_rules(recorder)
        vm.library["rest_framework.routers.BaseRouter"] = lambda _, given: RestRouter(self, given)
        for name in ("SimpleRouter", "DefaultRouter"):
            vm.library[f"rest_framework_nested.routers.Nested{name}"] = self._nested
            for start in _ROUTER_FAMILIES:
                vm.library[f"{start}{name}"] = lambda _, given: RestRouter(self, given)
                vm.library_values[f"{start}{name}.routes"] = lambda: self.rules

    def expand_the_rest(self) -> None:
        """Make the entries that no URLconf asked for, so that they are reported."""
        for registered, router in list(self.unexpanded.items()):
            router.expand(self.recorder.vm, router, registered)

    def _nested(self, vm: Machine, given: Arguments) -> Value:
        parent, prefix = given.at(0, "parent_router"), given.at(1, "parent_prefix")
        router, above = RestRouter(self, Arguments(given.positional[2:], given.named)), native_of(parent)
        router.parent_path = unknown_from(parent)
        if not isinstance(above, RestRouter):
            return router
        router.depth = above.depth + 1
        if "trailing_slash" not in given.named:
            router.slots["trailing_slash"] = vm.member(parent, "trailing_slash")
        name = concatenate(vm, [given.named.get("lookup") or Const(f"nested_{router.depth}"), Const("_")])
        for listed in vm.items(vm.member(parent, "registry")):
            for _, one in alternatives(listed):
                if text_of(prefix) is not None and text_of(vm.item(one, Const(0))) == text_of(prefix):
                    lookup = vm.call(vm.member(parent, "get_lookup_regex"), vm.item(one, Const(1)), name)
                    slash = Const("/" if text_of(prefix) else "")
                    router.parent_path = concatenate(
                        vm, [above.parent_path, prefix, slash, lookup, Const("/")]
                    )
        return router


class RestRouter(Native):
    is_wiring = True

    def __init__(self, routers: Routers, given: Arguments) -> None:
        super().__init__()
        self._routers = routers
        vm = routers.recorder.vm
        self._uses_regex = truth(vm, given.get(1, "use_regex_path") or TRUE).guess is not False
        has_slash = truth(vm, given.get(0, "trailing_slash") or TRUE).guess is not False
        self.slots.update(
            registry=vm.new_list([]), routes=routers.rules, trailing_slash=Const("/" * has_slash)
        )
        self.parent_path: Value = Const("")
        self.depth = 0
        self._receiver: str | None = None

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name == "urls":
            return vm.call(vm.member(this, "get_urls"))
        method = {
            "register": self._register,
            "get_urls": self._get_urls,
            "get_routes": self._get_routes,
            "get_method_map": self._get_method_map,
            "get_lookup_regex": self._get_lookup_regex,
        }.get(name)
        return method and Builtin(partial(method, this))

    def passed_to(self, callee: str) -> None:
        self._receiver = self._receiver or callee

    def expand(self, vm: Machine, this: Value, registered: Seq) -> list[Value]:
        routers, (prefix, viewset, *_) = self._routers, registered.items
        routers.unexpanded.pop(registered, None)
        origin = routers.origins.get(registered) or routers.recorder.implied_piece()
        fields = {"prefix": prefix, "trailing_slash": vm.member(this, "trailing_slash")}
        entries: list[Value] = []
        for conditions, cls in alternatives(viewset):
            fields["lookup"] = vm.call(vm.member(this, "get_lookup_regex"), cls)
            made = [
                Maybe(((conditions + more, entry),)) if conditions or more else entry
                for listed in vm.items(vm.call(vm.member(this, "get_routes"), cls))
                for more, rule in alternatives(listed)
                if (entry := self._entry(vm, this, cls, rule, fields, origin))
            ]
            if routers.views.is_open(cls):
                path = concatenate(vm, [self.parent_path, prefix])
                made.append(self._new_entry(path, Unknown(_why_open(routers.views, cls)), origin, origin))
            entries += made
        return entries

    def _entry(
        self, vm: Machine, this: Value, cls: Value, rule: Value, fields: dict[str, Value], origin: Piece
    ) -> Value | None:
        if not isinstance(rule, RouteRule):
            return vm.many(rule)
        mapping = vm.call(vm.member(this, "get_method_map"), cls, vm.member(rule, "mapping"))
        if truth(vm, mapping).guess is False:
            return None
        url = vm.call_with(vm.member(vm.member(rule, "url"), "format"), Arguments(named=dict(fields)))
        if isinstance(url, Const):
            text = str(url.value).removeprefix("^")
            text = text.removeprefix("/") if text_of(fields["prefix"]) == "" else text
            url = derive(text if self._uses_regex else text.removesuffix("$"), [url])
        options = vm.member(rule, "initkwargs")
        named = {str(key): one for key, one in options.slots.items()} if isinstance(options, Obj) else {}
        view = ClassView(cls, mapping, named)
        return self._new_entry(concatenate(vm, [self.parent_path, url]), view, rule.piece or origin, origin)

    def _new_entry(self, path: Value, view: Value, written: Piece, origin: Piece) -> Value:
        routers = self._routers
        pieces = [
            replace(one, place=written.place, is_static=written.is_static and origin.is_static)
            for one in routers.recorder.pieces(
                path, paths.regex_paths if self._uses_regex else routers.urls.route_syntax
            )
        ]
        entry = routers.urls.entry(pieces, view, origin)
        entry.receiver = entry.receiver or self._receiver
        return entry

    def _register(self, this: Value, vm: Machine, given: Arguments, parents: tuple[Seq, ...] = ()) -> Value:
        """With drf-extensions, what this returns can `register` viewsets that are nested in this one."""
        own, recorder = Seq([given.at(0, "prefix"), given.at(1, "viewset")]), self._routers.recorder
        prefix, viewset = own.items
        if parents:
            prefix = concatenate(vm, [*self._parents_path(vm, parents, given), prefix])
        registered = Seq([prefix, viewset, given.at(2, "basename")])
        for piece in recorder.pieces(own.items[0], lambda _: [Variant("")])[:1]:
            self._routers.origins[registered] = replace(piece, conditions=())
        if vm.swept and not any(condition.is_dead for condition in vm.conditions):
            self.passed_to("code that was not followed")
        self._routers.unexpanded[registered] = self
        recorder.used_sites.update(call.at for call in vm.call_stack)
        vm.call(vm.member(vm.member(this, "registry"), "append"), registered)
        return Obj(slots={"register": Builtin(partial(self._register, this, parents=(*parents, own)))})

    def _parents_path(self, vm: Machine, parents: tuple[Seq, ...], given: Arguments) -> Iterator[Value]:
        lookups = given.at(3, "parents_query_lookups")
        for position, (prefix, viewset) in enumerate(parent.items for parent in parents):
            name = vm.item(lookups, Const(position - len(parents)))
            pattern = self._routers.views.attribute(viewset, "lookup_value_regex") or Const("[^/.]+")
            yield from (prefix, Const("/(?P<parent_lookup_"), name, Const(">"), pattern, Const(")/"))

    def _get_urls(self, this: Value, vm: Machine, given: Arguments) -> Value:
        entries: list[Value] = []
        for listed in vm.items(vm.member(this, "registry")):
            for conditions, registered in alternatives(listed):
                if isinstance(registered, Seq) and len(registered.items) > 1:
                    made = self.expand(vm, this, registered)
                    entries += [Maybe(((conditions, one),)) if conditions else one for one in made]
                else:
                    entries.append(vm.many(registered))
        return vm.new_list(entries)

    def _get_routes(self, this: Value, vm: Machine, given: Arguments) -> Value:
        actions = actions_of(vm, self._routers.views.line(given.at(0, "viewset")))
        rules: list[Value] = []
        for rule in vm.items(vm.member(this, "routes")):
            rules += (
                rule.for_actions(vm, actions) if isinstance(rule, RouteRule) and rule.is_dynamic else [rule]
            )
        return vm.new_list(rules)

    def _get_method_map(self, this: Value, vm: Machine, given: Arguments) -> Value:
        viewset, mapping = given.at(0, "viewset"), given.at(1, "method_map")
        if not isinstance(mapping, Obj):
            return mapping
        handler = partial(self._routers.views.handler, viewset)
        kept = {
            verb: one for verb, one in mapping.slots.items() if not (name := text_of(one)) or handler(name)
        }
        return Obj(is_map=True, is_open=mapping.is_open, slots=kept)

    def _get_lookup_regex(self, this: Value, vm: Machine, given: Arguments) -> Value:
        def first(*names: str) -> Value | None:
            found = (self._routers.views.attribute(given.at(0, "viewset"), name) for name in names)
            return next((one for one in found if one and truth(vm, one).guess is not False), None)

        field = first("lookup_url_kwarg", "lookup_field")
        name = [
            given.get(1, "lookup_prefix") or Const(""),
            field if text_of(field) and field else Const("pk"),
        ]
        if self._uses_regex:
            pattern = first("lookup_value_regex") or Const("[^/.]+")
            return concatenate(vm, [Const("(?P<"), *name, Const(">"), pattern, Const(")")])
        converter = first("lookup_value_converter", "lookup_value_regex") or Const("str")
        return concatenate(vm, [Const("<"), converter, Const(":"), *name, Const(">")])


def _why_open(views: Views, cls: Value) -> str:
    foreign = next(base for base in views.line(cls) if views.is_open(base) and not isinstance(base, Class))
    return unknown_from(foreign).reason

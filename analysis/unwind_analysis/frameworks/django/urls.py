"""`path`, `re_path`, `include` and the helpers that make lists of them."""

import re
from dataclasses import replace
from functools import partial

from unwind_analysis.evaluate.branches import conditions_of, truth
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.operators import concatenate
from unwind_analysis.evaluate.values import (
    GAP,
    NONE,
    Arguments,
    Const,
    Library,
    Maybe,
    Native,
    Seq,
    Unknown,
    Value,
    text_of,
)
from unwind_analysis.frameworks.django import paths
from unwind_analysis.frameworks.django.decorators import layers
from unwind_analysis.frameworks.django.settings import Settings
from unwind_analysis.frameworks.django.views import ClassView
from unwind_analysis.routing.places import current_call, place_in_decorator
from unwind_analysis.routing.recorder import PathSyntax, Recorder
from unwind_analysis.routing.records import Piece

_AUTH_VIEWS = {
    "login/": "LoginView",
    "logout/": "LogoutView",
    "password_change/": "PasswordChangeView",
    "password_change/done/": "PasswordChangeDoneView",
    "password_reset/": "PasswordResetView",
    "password_reset/done/": "PasswordResetDoneView",
    "reset/<uidb64>/<token>/": "PasswordResetConfirmView",
    "reset/done/": "PasswordResetCompleteView",
}
_LIBRARY_URLS = {
    "django.contrib.auth.urls": tuple(_AUTH_VIEWS),
    "rest_framework.urls": ("login/", "logout/"),
    "django.conf.urls.i18n": ("setlang/",),
}


class Entry(Native):
    """One item of `urlpatterns`. `origin` is the registration with a REST framework router that made it."""

    is_wiring = True

    def __init__(self, pieces: list[Piece], target: Value, origin: Piece | None = None) -> None:
        super().__init__()
        self.pieces = pieces
        self.target = target
        self.origin = origin
        self.receiver: str | None = None
        # What `patterns` puts before the name of a view that is given as a string.
        self.view_prefix = ""
        self.is_replaceable = False
        self.keywords: Value | None = None

    def passed_to(self, callee: str) -> None:
        self.receiver = self.receiver or callee


class Included(Native):
    """What `include` gives. `source` is a list of entries, or a module that has one."""

    def __init__(self, source: Value) -> None:
        super().__init__()
        self.source = source


class _Pattern(Native):
    def __init__(self, pieces: list[Piece]) -> None:
        super().__init__()
        self.pieces = pieces


class Urls:
    """Makes the entries of one boot, and keeps them all so that each gets an outcome."""

    def __init__(self, recorder: Recorder, settings: Settings) -> None:
        self._recorder = recorder
        self._settings = settings
        self._converters = dict(paths.CONVERTERS)
        self.entries: list[Entry] = []
        self.route_syntax: PathSyntax = partial(paths.route_paths, converters=self._converters)
        library = recorder.vm.library
        for module in ("django.urls", "django.urls.conf", "django.conf.urls", "django.conf.urls.defaults"):
            library[f"{module}.patterns"] = self._patterns
            library[f"{module}.path"] = partial(self._path, self.route_syntax)
            library[f"{module}.re_path"] = library[f"{module}.url"] = partial(self._path, paths.regex_paths)
            library[f"{module}.include"] = lambda vm, given: vm.each(given.at(0, "arg"), self._include)
        for module in ("django.urls", "django.urls.converters"):
            library[f"{module}.register_converter"] = self._register_converter
        for module in ("django.urls", "django.urls.resolvers"):
            library[f"{module}.RoutePattern"] = partial(self._pattern, self.route_syntax)
            library[f"{module}.RegexPattern"] = partial(self._pattern, paths.regex_paths)
            library[f"{module}.URLPattern"] = lambda _, given: self._resolver(given, given.at(1, "callback"))
            library[f"{module}.URLResolver"] = lambda _, given: self._resolver(
                given, self._include(given.at(1, "urlconf_name"))
            )
        library["django.conf.urls.i18n.i18n_patterns"] = self._i18n_patterns
        library["django.conf.urls.static.static"] = self._static
        library["django.contrib.staticfiles.urls.staticfiles_urlpatterns"] = lambda vm, given: self._static(
            vm, Arguments([given.get(0, "prefix") or settings.get("STATIC_URL")])
        )
        library["debug_toolbar.toolbar.debug_toolbar_urls"] = self._debug_toolbar
        library["rest_framework.urlpatterns.format_suffix_patterns"] = lambda vm, given: vm.new_list(
            vm.items(given.at(0, "urlpatterns"))
        )
        for name in ("gettext", "gettext_lazy", "gettext_noop", "ugettext", "ugettext_lazy"):
            library[f"django.utils.translation.{name}"] = lambda _, given: given.at(0, "message")
        for name in ("pgettext", "pgettext_lazy"):
            library[f"django.utils.translation.{name}"] = lambda _, given: given.at(1, "message")

    def entry(self, pieces: list[Piece], target: Value, origin: Piece | None = None) -> Entry:
        vm = self._recorder.vm
        entry = Entry(pieces, target, origin)
        if vm.swept and not any(condition.is_dead for condition in vm.conditions):
            entry.passed_to("code that was not followed")
        self._recorder.used_sites.update(call.at for call in vm.call_stack)
        self.entries.append(entry)
        return entry

    def _path(self, syntax: PathSyntax, vm: Machine, given: Arguments) -> Value:
        pattern = self._pattern(syntax, vm, given)
        view = given.at(1, "view")
        entry = self.entry([_at_decorator(vm, piece, view) for piece in pattern.pieces], view)
        entry.keywords = given.get(2, "kwargs")
        entry.slots.update(pattern=pattern, name=given.at(3, "name"), callback=entry.target)
        return entry

    def _patterns(self, vm: Machine, given: Arguments) -> Value:
        """Before Django 1.10, an entry could be a tuple, and a view could be named by a string."""

        def complete(listed: Value) -> Value:
            entry = listed
            if isinstance(listed, Seq):
                entry = self._path(paths.regex_paths, vm, Arguments(listed.items))
            if isinstance(entry, Entry):
                entry.view_prefix = text_of(given.at(0)) or ""
            return entry

        return vm.new_list([vm.each(one, complete) for one in given.positional[1:]])

    def _pattern(self, syntax: PathSyntax, vm: Machine, given: Arguments) -> _Pattern:
        return _Pattern(self._recorder.pieces(given.get(0, "route") or given.at(0, "regex"), syntax))

    def _resolver(self, given: Arguments, target: Value) -> Value:
        pattern = given.at(0, "pattern")
        if isinstance(pattern, _Pattern):
            return self.entry(pattern.pieces, target)
        return self.entry(self._recorder.pieces(pattern, self.route_syntax), target)

    def _include(self, source: Value) -> Value:
        vm = self._recorder.vm
        if isinstance(source, Seq) and len(source.items) in (2, 3) and _is_app_name(source.items[1]):
            source = source.items[0]
        if name := text_of(source):
            source = self._settings.load(current_call(vm).path, name)
        if isinstance(source, Library) and source.path in _LIBRARY_URLS:
            source = vm.new_list([self._library_entry(route) for route in _LIBRARY_URLS[source.path]])
        return Included(source)

    def _library_entry(self, route: str) -> Entry:
        view: Value = Library("django.views.i18n.set_language")
        if route in _AUTH_VIEWS:
            view = ClassView(Library(f"django.contrib.auth.views.{_AUTH_VIEWS[route]}"), None, {})
        entry = self.entry(self._implied(route), view)
        entry.is_replaceable = True
        return entry

    def _implied(self, route: str) -> list[Piece]:
        ((template, patterns),) = self.route_syntax(route)
        return [replace(self._recorder.implied_piece(), template=template, patterns=patterns, written=route)]

    def _register_converter(self, vm: Machine, given: Arguments) -> Value:
        if name := text_of(given.at(1, "type_name")):
            self._converters[name] = text_of(vm.member(given.at(0, "converter"), "regex")) or GAP
        return NONE

    def _i18n_patterns(self, vm: Machine, given: Arguments) -> Value:
        has_prefix = truth(vm, given.named.get("prefix_default_language") or Const(True)).guess is not False
        pieces = self._implied("<language>/" if has_prefix else "")
        # Only the codes of the site's languages match.
        pieces = [
            replace(one, patterns=(("language", "[a-z]{2,3}(?:-[a-zA-Z0-9]+)*"),) * has_prefix)
            for one in pieces
        ]
        return vm.new_list([self.entry(pieces, Included(vm.new_list(list(given.positional))))])

    def _static(self, vm: Machine, given: Arguments) -> Value:
        def serve(prefix: Value) -> Value:
            text = text_of(prefix)
            if text is not None and re.match(r"(\w+:)?//", text):
                return vm.new_list([])
            route = concatenate(vm, [vm.call(vm.member(prefix, "lstrip"), Const("/")), Const("<path:path>")])
            view = given.get(1, "view") or Library("django.views.static.serve")
            return self._when_debugging(self.entry(self._recorder.pieces(route, self.route_syntax), view))

        return vm.each(given.at(0, "prefix"), serve)

    def _debug_toolbar(self, vm: Machine, given: Arguments) -> Value:
        prefix = text_of(given.get(0, "prefix")) or "__debug__"
        entry = self.entry(self._implied(f"{prefix}/"), Included(Library("debug_toolbar.urls")))
        return self._when_debugging(entry)

    def _when_debugging(self, entry: Entry) -> Value:
        vm = self._recorder.vm
        holds, _ = conditions_of(truth(vm, self._settings.get("DEBUG")), current_call(vm))
        return vm.new_list([Maybe((((holds._replace(wording="if `DEBUG` is on"),), entry),))])


def _at_decorator(vm: Machine, piece: Piece, view: Value) -> Piece:
    places = (place_in_decorator(vm, layer, piece.sources) for layer in layers(view))
    place = next(filter(None, places), None)
    return replace(piece, place=place) if place else piece


def _is_app_name(value: Value) -> bool:
    return isinstance(value, Const) or type(value) is Unknown

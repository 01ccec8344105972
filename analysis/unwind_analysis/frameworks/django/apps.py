"""`INSTALLED_APPS`: Django imports each app and its models, then calls `ready()`, all before any URLconf.

Registries of views are filled on the way, often for each model by its `_meta`.
"""

import posixpath

from unwind_analysis.evaluate import classes, members
from unwind_analysis.evaluate.branches import truth
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Builtin,
    Class,
    Const,
    Library,
    Many,
    Maybe,
    Module,
    Native,
    Obj,
    Unknown,
    Value,
    text_of,
    unknown_from,
)
from unwind_analysis.frameworks.django.settings import Settings
from unwind_analysis.routing.places import current_call
from unwind_analysis.routing.recorder import flattened

_OTHER_APP_MEMBERS = ("path", "verbose_name", "models_module", "models", "get_model", "apps")
_NOT_MODELS = ("Manager", "QuerySet", "Field", "Key", "Form", "Choices", "ModelBase", "Exception")


class _App(Native):
    """The library's part of an `AppConfig`. `folder` is None for an app from outside the project."""

    is_wiring = True
    is_closed = True

    def __init__(self, name: str, module: Value) -> None:
        super().__init__()
        self.name = name
        is_package = isinstance(module, Module) and posixpath.basename(module.path) == "__init__.py"
        path = module.path if isinstance(module, Module) else None
        self.folder = posixpath.dirname(path) if path and is_package else path
        self._start = None if self.folder is None else f"{self.folder}/".lstrip("/")
        self.slots.update(name=Const(name), label=Const(name.rpartition(".")[2]), module=module)

    def holds(self, path: str) -> bool:
        return self._start is not None and (path == self.folder or path.startswith(self._start))

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name == "get_models":
            return Builtin(lambda *_: vm.new_list(self.models(vm)))
        if name in _OTHER_APP_MEMBERS:
            return Unknown(f"`{name}` comes from Django")
        return Builtin(lambda *_: NONE) if name == "ready" else None

    def models(self, vm: Machine) -> list[Value]:
        if self.folder is None:
            return [Many(f"the models of `{self.name}` are outside the project")]
        defined = [one for (path, key), one in vm.definitions.items() if len(key) == 1 and self.holds(path)]
        found: list[Value] = []
        for cls in defined:
            is_in_models = isinstance(cls, Class) and "models" in cls.node.at.path.removeprefix(
                self.folder or ""
            )
            if isinstance(cls, Class) and is_in_models and _is_model(vm, cls) and not _is_abstract(vm, cls):
                cls.is_wiring = True
                found.append(cls)
        return found


class Apps(Native):
    """Stands for `django.apps.apps`."""

    def __init__(self, vm: Machine, settings: Settings) -> None:
        super().__init__()
        self._vm = vm
        self._settings = settings
        self._importer = ""
        self._listed: list[Value] = []
        self._configs: list[Obj] = []
        # Each model's `_meta`, as the apps so far decide it.
        self._metas: dict[Value, Value] = {}
        vm.library_values["django.apps.apps"] = vm.library_values["django.apps.registry.apps"] = lambda: self
        vm.class_values["_meta"] = self._meta
        loading = "django.utils.module_loading"
        vm.library[f"{loading}.import_string"] = lambda vm, given: vm.each(
            given.at(0, "dotted_path"), lambda name: self.import_string(current_call(vm).path, name)
        )
        vm.library[f"{loading}.module_has_submodule"] = _has_submodule
        vm.library[f"{loading}.autodiscover_modules"] = self._autodiscover

    def populate(self, importer: str) -> None:
        vm, self._importer, self._listed, self._configs = self._vm, importer, [], []
        self._metas.clear()
        for conditions, listed in flattened(self._settings.get("INSTALLED_APPS")):
            if not (name := text_of(listed)):
                self._listed.append(vm.many(listed))
                continue
            config = self._config(name)
            self._configs.append(config)
            self._metas.clear()
            self._listed.append(Maybe(((conditions, config),)) if conditions else config)
        self._autodiscover(vm, Arguments([Const("models")]))
        for listed in self._listed:
            if not isinstance(listed, Many):
                vm.each(listed, self._ready)

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        match name:
            case "get_app_configs":
                return Builtin(lambda *_: vm.new_list(list(self._listed)))
            case "get_app_config":
                return Builtin(lambda _, given: self._labelled(given.at(0, "app_label")))
            case "get_model":
                return Builtin(self._model)
            case "get_models":
                return Builtin(lambda *_: vm.new_list([m for c in self._configs for m in _app(c).models(vm)]))
            case "is_installed":
                return Builtin(self._is_installed)
        return None

    def import_string(self, importer: str, dotted: Value) -> Value:
        module, _, name = (text_of(dotted) or "").rpartition(".")
        if not module:
            return Unknown(unknown_from(dotted).reason, is_lost_module=True)
        return self._vm.member(self._vm.language.module_named(self._vm, importer, module), name)

    def _config(self, listed: str) -> Obj:
        """An app is listed by its package, or by the class that configures it."""
        vm = self._vm
        if listed.rpartition(".")[2][:1].isupper():
            cls = self.import_string(self._importer, Const(listed))
            name = text_of(vm.member(cls, "name")) or listed.rpartition(".")[0].removesuffix(".apps")
        else:
            name, cls = listed, self._default_config(listed)
        module = vm.language.module_named(vm, self._importer, name)
        if isinstance(module, Module) and module.path.endswith(".py"):
            vm.load(module)
        return Obj(cls if isinstance(cls, Class) else None, native=_App(name, module))

    def _default_config(self, name: str) -> Value:
        vm = self._vm
        module = vm.language.module_named(vm, self._importer, f"{name}.apps")
        own = list(vm.load(module).slots.values()) if isinstance(module, Module) else []
        configs = [one for one in own if isinstance(one, Class) and text_of(vm.member(one, "name")) == name]
        flagged = [(members.find_member(vm, one, "default"), one) for one in configs]
        chosen = [one for flag, one in flagged if flag and truth(vm, flag).guess]
        chosen = chosen or [one for flag, one in flagged if not flag]
        return chosen[0] if len(chosen) == 1 else NONE

    def _ready(self, config: Value) -> Value:
        if isinstance(config, Obj) and config.cls:
            self._vm.eager_importers.add(config.cls.node.at.path)
            self._vm.call(self._vm.member(config, "ready"))
        return NONE

    def _autodiscover(self, vm: Machine, given: Arguments) -> Value:
        for config in self._configs:
            for name in filter(None, map(text_of, given.positional)):
                self._settings.load(self._importer, f"{_app(config).name}.{name}")
        return NONE

    def _labelled(self, label: Value) -> Value:
        wanted = text_of(label)
        found = (one for one in self._configs if wanted and text_of(self._vm.member(one, "label")) == wanted)
        return next(found, None) or unknown_from(label)

    def _model(self, vm: Machine, given: Arguments) -> Value:
        parts = [text_of(one) or "" for one in (given.at(0, "app_label"), given.get(1, "model_name")) if one]
        label, _, name = ".".join(parts).partition(".")
        config = self._labelled(Const(label))
        for model in _app(config).models(vm) if isinstance(config, Obj) else ():
            if isinstance(model, Class) and (model.node.name or "").lower() == name.lower():
                return model
        return Unknown("a model is looked up at run time")

    def _is_installed(self, vm: Machine, given: Arguments) -> Value:
        name = text_of(given.at(0, "app_name"))
        is_listed = any(_app(config).name == name for config in self._configs)
        return Const(is_listed, assumed="INSTALLED_APPS") if name else unknown_from(given.at(0))

    def _meta(self, cls: Value) -> Value | None:
        vm = self._vm
        if cls in self._metas:
            return self._metas[cls]
        if not isinstance(cls, Class) or not _is_model(vm, cls):
            return None
        path, name = cls.node.at.path, cls.node.name or ""
        homes = (config for config in self._configs if _app(config).holds(path))
        home = max(homes, key=lambda config: len(_app(config).folder or ""), default=None)
        label = _option(vm, cls, "app_label") or (home and vm.member(home, "label"))
        meta = Obj(is_open=True, slots={"object_name": Const(name), "model_name": Const(name.lower())})
        meta.slots.update(model=cls, abstract=Const(_is_abstract(vm, cls)))
        if label and (text := text_of(label)):
            full = f"{text}.{name}"
            meta.slots.update(
                app_label=Const(text), label=Const(full), label_lower=Const(f"{text}.{name.lower()}")
            )
        self._metas[cls] = meta
        return meta


def _app(config: Obj) -> _App:
    assert isinstance(config.native, _App)
    return config.native


def _is_model(vm: Machine, cls: Class) -> bool:
    paths = (base.path for base in classes.ancestry(vm, cls) if isinstance(base, Library))
    return any(
        path.endswith(".Model")
        if path.startswith("django.db.")
        else (".models." in path or ".base_user." in path) and not path.endswith(_NOT_MODELS)
        for path in paths
    )


def _is_abstract(vm: Machine, cls: Class) -> bool:
    return truth(vm, _option(vm, cls, "abstract") or NONE).guess is True


def _option(vm: Machine, cls: Class, name: str) -> Value | None:
    """Read an option of the model's own `Meta`."""
    meta = classes.find(vm, [cls], "Meta", cls)
    return classes.find(vm, [meta], name, meta) if meta else None


def _has_submodule(vm: Machine, given: Arguments) -> Value:
    package, name = given.at(0, "package"), text_of(given.at(1, "module_name"))
    if not isinstance(package, Module) or not name:
        return unknown_from(package)
    importer = posixpath.join(package.path.removesuffix("__init__.py"), "__init__.py")
    return Const(isinstance(vm.language.module_named(vm, importer, f".{name}"), Module))

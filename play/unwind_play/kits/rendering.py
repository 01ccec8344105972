"""Run a kit's recipes over a design."""

import copy
import sys
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from types import ModuleType, SimpleNamespace
from typing import Any, get_args

from jinja2 import TemplateNotFound, TemplateSyntaxError

from unwind_model.kit import NodeKind, Recipe
from unwind_play.design.nodes import Design, Route
from unwind_play.design.scenarios import ScenarioTest
from unwind_play.design.selecting import contract_of
from unwind_play.kits import quoting
from unwind_play.kits.api_document import api_document
from unwind_play.kits.errors import KitError
from unwind_play.kits.kit import Kit
from unwind_play.kits.output import Output, check_holes
from unwind_play.kits.sandbox import Sandbox
from unwind_play.suites.plan import contracts_text, has_contracts, plan_text


def render(
    kit: Kit, design: Design, blueprint: str | None = None, scenarios: Sequence[ScenarioTest] = ()
) -> dict[str, str]:
    """Return each file's text by its path. Every gap is one unfilled hole in them. It raises KitError."""
    parts = render_recipes(kit, design, blueprint, scenarios).values()
    return dict(sorted(file for files in parts for file in files.items()))


def render_recipes(
    kit: Kit, design: Design, blueprint: str | None = None, scenarios: Sequence[ScenarioTest] = ()
) -> dict[str, dict[str, str]]:
    """Return the same files, by the recipe that wrote them."""
    renderer, output = _Renderer(kit, design, scenarios), Output(kit.name)
    parts = {name: output.add(name, renderer.files_of(name)) for name in kit.recipes_of(blueprint)}
    check_holes(kit.name, design, output.files)
    renderer.check_guards()
    return parts


class _Renderer:
    def __init__(self, kit: Kit, design: Design, scenarios: Sequence[ScenarioTest]) -> None:
        self._kit, self._design = kit, design
        self._unguarded = {one.gap.id for one in design.routes if kit.stack and contract_of(one.endpoint)}
        self._nodes: dict[str, Sequence[object]] = {
            "service": [design],
            "table": design.tables,
            "model": design.models,
            "guard": design.guards,
            "router": design.routers,
            "operations": design.services,
        }
        about = {"name": kit.name, "version": kit.version, "commands": kit.commands}
        tables = {"profile": kit.profile, "conventions": kit.conventions, "types": kit.type_map, "kit": about}
        self._shared = {
            **copy.deepcopy(tables),
            "design": design,
            "scenarios": tuple(scenarios),
            "openapi": api_document(design, kit.errors),
            "hole": quoting.hole,
            "guarded": lambda route, hole: self._guarded(route, hole),
            "ids": quoting.ids,
            "suite_plan": lambda: plan_text(design, kit.errors),
            "has_contracts": has_contracts(design),
            "contracts_plan": lambda: contracts_text(design, kit.errors),
            **(kit.stack.helpers(kit, design) if kit.stack else {}),
        }
        self._sandbox = Sandbox(kit, self._shared)

    def files_of(self, name: str) -> list[tuple[str, str]]:
        recipe = self._kit.recipes[name]
        path = f"recipes/{name}/recipe.{'yaml' if recipe else 'py'}"
        source = self._kit.source_of(path)
        assert source
        with self._blaming(source.name_of(path)):
            if recipe:
                return list(self._declared(path, recipe))
            self._kit.require_trust(path)
            return list(self._programmed(source.name_of(path), source.text(path)))

    def check_guards(self) -> None:
        for identity in sorted(self._unguarded):
            raise KitError(
                f"{self._kit.name}: {identity} has a contract, whose guards the kit leaves out; "
                "write a handler's hole as guarded(route, hole(…))"
            )

    def _guarded(self, route: Route, hole: str) -> str:
        kit, design = self._kit, self._design
        if kit.stack is None or not contract_of(route.endpoint):
            return hole
        from unwind_play.contracts.handlers import handler_of

        self._unguarded.discard(route.gap.id)
        program, _ = handler_of(route, design, kit.errors.validation_status)
        return kit.stack.guarded(program, route.gap, hole, kit, design)

    def _declared(self, path: str, recipe: Recipe) -> Iterator[tuple[str, str]]:
        box = self._sandbox
        for node in self._nodes[recipe.kind]:
            values = {"node": node, recipe.kind: node}
            for file in recipe.files if self._holds(recipe.when, values) else ():
                if self._holds(file.when, values):
                    template = box.get_template(file.template, parent=path)
                    yield box.run(box.inline(file.path), values), box.run(template, values)

    def _holds(self, test: str | None, values: Mapping[str, Any]) -> bool:
        box = self._sandbox
        return test is None or bool(box.run(box.inline(f"{{% if {test} %}}yes{{% endif %}}"), values))

    def _programmed(self, file: str, code: str) -> Iterator[tuple[str, str]]:
        module = ModuleType(f"unwind_recipe_{id(self)}")
        # A dataclass looks its module up by name.
        sys.modules[module.__name__] = module
        try:
            exec(compile(code, file, "exec", dont_inherit=True), vars(module))
        finally:
            del sys.modules[module.__name__]
        kind, generate = vars(module).get("FOR", "service"), vars(module).get("generate")
        if kind not in get_args(NodeKind) or not callable(generate):
            kinds = ", ".join(get_args(NodeKind))
            raise KitError(f"{file}: it needs a function generate(context), and FOR is one of {kinds}")
        for node in self._nodes[kind]:
            values = {"node": node, kind: node, "quoted": quoting.quoted, "comment": quoting.comment}
            files = generate(SimpleNamespace(**self._shared | values))
            if not isinstance(files, dict) or not all(
                isinstance(one, str) for one in (*files, *files.values())
            ):
                raise KitError(f"{file}: generate should return a dict of each file's text by its path")
            yield from files.items()

    @contextmanager
    def _blaming(self, recipe: str) -> Iterator[None]:
        """Whatever goes wrong in a recipe is told as a fault at the last line of the kit that ran."""
        try:
            yield
        except KitError:
            raise
        except (Exception, SystemExit) as error:
            places = tuple(one.name_of("") for one in self._kit.sources)
            frames = traceback.walk_tb(error.__traceback__)
            lines = [(frame.f_code.co_filename, line) for frame, line in frames]
            if isinstance(error, TemplateSyntaxError | SyntaxError):
                lines.append((error.filename or "", error.lineno or 1))
            own = [f"{file}:{line}" for file, line in lines if file.startswith(places)]
            raise KitError(f"{own[-1] if own else recipe}: {_cause(error)}") from error


def _cause(error: BaseException) -> str:
    if isinstance(error, TemplateNotFound):
        return f"the kit has no template {error.name}"
    if isinstance(error, RecursionError):
        return "it nests or calls itself too deeply"
    said = getattr(error, "message", None) or getattr(error, "msg", None) or str(error)
    return f"{type(error).__name__}: {said}" if isinstance(error, LookupError) or not said else said

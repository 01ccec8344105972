"""Write Python: names, literals, and whole files with their imports."""

import ast
import keyword
import math
import re
import sys
from collections import defaultdict
from collections.abc import Iterable

from unwind_play.design.names import Name
from unwind_play.design.nodes import Design, JsonValue
from unwind_play.kits.errors import KitError
from unwind_play.kits.kit import Kit
from unwind_play.stacks.fastapi.layout import INDENT, laid_out

PACKAGE = "app"
KEYWORDS = frozenset(keyword.kwlist)

_RUFFS_WIDTH = 88
# They come after the standard library and other packages. A relative import names no package.
_SECTIONS = {PACKAGE: 2, "": 3}
_IMPORT = re.compile(r"(from [\w.]+ )?import [\w.]+( as \w+)?")
_MOST_DIGITS = 60
# Pydantic takes a fraction in a Literal, and the rules of typing do not.
_LENIENT = '# mypy: disable-error-code="valid-type"\n'
_TYPES = frozenset({"bool", "bytes", "dict", "float", "int", "list", "object", "str"})
# What the body of a class reads, and what Pydantic's and SQLAlchemy's classes have of their own.
_IN_CLASSES = _TYPES | set(
    re.findall(
        r"\w+",
        """dt re sa mapped_column now uuid4 self construct copy from_orm json parse_file parse_obj
        parse_raw schema schema_json update_forward_refs validate metadata registry type_annotation_map
        model_computed_fields model_config model_construct model_copy model_dump model_dump_json model_extra
        model_fields model_fields_set model_json_schema model_parametrized_name model_post_init model_rebuild
        model_validate model_validate_json model_validate_strings""",
    )
)
_BESIDE_ROUTES = frozenset(
    re.findall(
        r"\w+", "Body Caller Cookie Form Guard Header Path Query Repository Request Response Session Store"
    )
)
# The linter finds `l` ambiguous.
_IN_FUNCTIONS = _TYPES | set(
    re.findall(r"\w+", "abs body caller db l len max min request response router self")
)
_FOR_CONTRACTS = {"rules": f"from {PACKAGE} import rules"}
_IN_CONTRACTS = {"any", "set", "sorted", "sum"}


class Source:
    """The kit's `conventions.imports` has the statement that brings in each name which its code may use."""

    def __init__(self, kit: Kit, design: Design | None = None) -> None:
        imports, width = kit.conventions.get("imports", {}), kit.conventions.get("lineLength", _RUFFS_WIDTH)
        if not isinstance(imports, dict) or not all(_IMPORT.fullmatch(str(one)) for one in imports.values()):
            raise KitError(
                f"{kit.reference}: conventions.imports must give one import statement for each name"
            )
        if not isinstance(width, int) or width < _RUFFS_WIDTH:
            raise KitError(f"{kit.reference}: conventions.lineLength must be a number from {_RUFFS_WIDTH} up")
        has_contracts = design is not None and design.has_contracts
        self._imports: dict[str, str] = imports | (_FOR_CONTRACTS if has_contracts else {})
        self._taken = _IN_FUNCTIONS | KEYWORDS | (_IN_CONTRACTS if has_contracts else set())
        self.width = width

    def variable(self, name: Name) -> str:
        return name.snake + "_" * (name.snake in self._taken or name.snake in self._imports)

    def class_name(self, name: Name) -> str:
        """Name a table's or a model's class, which only its own file knows without a prefix."""
        return name.pascal if name.pascal in _BESIDE_ROUTES else self.guard_name(name)

    def guard_name(self, name: Name) -> str:
        return name.pascal + "_" * (name.pascal in self._imports or name.pascal in ("I", "O"))

    def lines(self, lines: Iterable[str], depth: int = 0) -> list[str]:
        """Lay out lines that will be indented by so many levels."""
        return [one for line in lines for one in laid_out(line, self.width - depth * len(INDENT))]

    def imports_for(self, code: str) -> list[str]:
        tree = ast.parse(code)
        own = {one.name for one in tree.body if isinstance(one, ast.ClassDef | ast.FunctionDef)}
        own |= {ast.unparse(one.targets[0]) for one in tree.body if isinstance(one, ast.Assign)}
        # A type that refers ahead is in quotes.
        hints = (one.annotation for one in ast.walk(tree) if isinstance(one, ast.AnnAssign))
        ahead = [ast.parse(str(one.value)) for one in hints if isinstance(one, ast.Constant)]
        names = (one for root in (tree, *ahead) for one in ast.walk(root) if isinstance(one, ast.Name))
        used = {one.id for one in names if isinstance(one.ctx, ast.Load)} - own
        return sorted(self._imports[name] for name in used if name in self._imports)

    def file(self, code: str, imports: Iterable[str] = ()) -> str:
        """Finish a file that has a docstring of one line, then a statement on each line.

        It gets the `imports`, and those of the names that it uses.
        """
        docstring, _, rest = code.strip().partition("\n")
        body = rest.strip("\n")
        first = next((line for line in body.split("\n") if not line.startswith("#")), "")
        block = self._import_block({*imports, *self.imports_for(code)})
        is_definition = first.startswith(("class ", "def ", "@"))
        docstring = _LENIENT * _lists_fractions(code) + docstring
        top = "\n\n".join(filter(None, [docstring, block]))
        laid = "\n".join(self.lines(body.split("\n")))
        return (top + "\n" * (2 + is_definition) + laid).rstrip() + "\n"

    def _import_block(self, statements: Iterable[str]) -> str:
        """Group and sort them as isort does."""
        modules: defaultdict[tuple[int, bool, str], list[str]] = defaultdict(list)
        for statement in statements:
            word, module, *_ = statement.split()
            package = module.partition(".")[0]
            section = 0 if package in sys.stdlib_module_names else _SECTIONS.get(package, 1)
            modules[section, word == "from", module] += statement.partition("import ")[2].split(", ")
        sections: defaultdict[int, list[str]] = defaultdict(list)
        for (section, is_from, module), names in sorted(modules.items(), key=_module_rank):
            names.sort(key=lambda name: (not name.isupper(), not name[0].isupper(), _natural(name)))
            head = f"from {module} import" if is_from else "import"
            line = f"{head} {', '.join(names)}"
            exploded = [f"{head} (", *(f"{INDENT}{name}," for name in names), ")"]
            sections[section] += exploded if len(line) > self.width else [line]
        return "\n\n".join("\n".join(lines) for lines in sections.values())


def attribute(name: Name) -> str:
    return name.snake + "_" * (name.snake in _IN_CLASSES or name.snake == "l")


def repository(name: Name) -> str:
    """Name a table's repository in the store."""
    return name.snake + "_" * (name.snake in ("commit", "detach", "session"))


def literal(value: JsonValue) -> str:
    """The result is ASCII and on one line, with the quotes that ruff prefers."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(key)}: {literal(one)}" for key, one in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, str):
        quote = "'" if value.count('"') > value.count("'") else '"'
        escaped = value.encode("unicode_escape").decode().replace(quote, f"\\{quote}")
        # No marker may be found in the Spec's text.
        return quote + escaped.replace("unwind-", "unwind\\x2d") + quote
    if isinstance(value, float) and not math.isfinite(value):
        return f'float("{value}")'
    return repr(value).replace("e+", "e")


def call(function: str, *arguments: str, **named: str | None) -> str:
    given = [*arguments, *(f"{key}={one}" for key, one in named.items() if one is not None)]
    return f"{function}({', '.join(given)})"


def _lists_fractions(code: str) -> bool:
    return re.search(r"Literal\[[-\d, ]*\d[.e]", code) is not None


def _module_rank(entry: tuple[tuple[int, bool, str], list[str]]) -> tuple[int, bool, str]:
    section, is_from, module = entry[0]
    return section, is_from, _natural(module)


def _natural(name: str) -> str:
    """Return what sorts `v2` before `v10`."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(_MOST_DIGITS), name.lower())

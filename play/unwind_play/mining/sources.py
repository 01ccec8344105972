"""The project's files as IR, with Python's `assert` kept, and the files behind imports."""

import posixpath
from functools import cached_property

from tree_sitter import Node

from unwind_analysis import ir
from unwind_analysis.analysis import Analysis
from unwind_analysis.boot.reads import Reads
from unwind_analysis.boot.units import Units
from unwind_analysis.evidence.tests.names import RouteNames
from unwind_analysis.languages import Language
from unwind_analysis.languages.javascript import resolution as javascript
from unwind_analysis.languages.python import resolution as python
from unwind_analysis.languages.python.grammar import PythonGrammar
from unwind_analysis.languages.python.lower_statements import PythonLowering
from unwind_analysis.syntax import Lowering, Unit, children, first_child
from unwind_analysis.workspace import Workspace
from unwind_analysis.workspace.listing import is_test

ASSERT = "assert"


class Sources:
    def __init__(self, analysis: Analysis, workspace: Workspace, language: Language) -> None:
        self.analysis, self.language = analysis, language.name
        self.route_names = RouteNames(analysis)
        reads = Reads(Units(workspace), language, lambda: None)
        self.python, self.javascript = python.Resolver(reads), javascript.Resolver(reads)
        self._grammar = _PythonGrammar() if language.name == "python" else language.grammar
        self._units: dict[str, Unit] = {}

    @cached_property
    def paths(self) -> list[str]:
        return sorted(one for one in self.analysis.texts if one.endswith(self._grammar.suffixes))

    @cached_property
    def drf_sends_json(self) -> bool:
        lines = (
            self.analysis.texts[one].data.partition(b"TEST_REQUEST_DEFAULT_FORMAT")[2] for one in self.paths
        )
        return any(b"json" in one.partition(b"\n")[0] for one in lines)

    def body(self, path: str, key: ir.BodyKey = ()) -> ir.Body:
        is_source = path in self.analysis.texts and path.endswith(self._grammar.suffixes)
        return (self._unit(path).body(key) if is_source else None) or ir.Body(())

    def where(self, site: ir.Site) -> str:
        return self.analysis.where(self._unit(site.path).span(site))

    def _unit(self, path: str) -> Unit:
        if path not in self._units:
            self._units[path] = Unit(path, self.analysis.texts[path], self._grammar)
        return self._units[path]


def is_test_code(path: str) -> bool:
    return is_test(path) or posixpath.basename(path) == "conftest.py"


class _PythonLowering(PythonLowering):
    def statement(self, node: Node) -> ir.Block:
        if node.type == "assert_statement":
            return (self.call(node, ir.Name(ASSERT), (self.lower(first_child(node)),)),)
        return super().statement(node)

    def on_comparison_operator(self, node: Node) -> ir.Node:
        operands, signs = children(node), [one.type for one in node.children_by_field_name("operators")]
        if len(operands) != 3 or len(signs) != 2 or not {"<", "<=", ">", ">="}.issuperset(signs):
            return super().on_comparison_operator(node)
        low, middle, high = map(self.lower, operands)
        if not (isinstance(middle, ir.Member) and isinstance(middle.owner, ir.Name)):
            # It would be evaluated twice, and may make a request.
            return ir.Opaque("it is computed at run time")
        halves = ir.Operator(signs[0], (low, middle)), ir.Operator(signs[1], (middle, high))
        return ir.Logical("and", *halves, self.site(node))


class _PythonGrammar(PythonGrammar):
    def lowering(self, path: str, key: ir.BodyKey, source: bytes) -> Lowering:
        return _PythonLowering(path, key, source)

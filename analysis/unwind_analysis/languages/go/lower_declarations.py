"""Lower Go's files, functions and declarations.

A package's declarations have no order. So a file lists them as fields, which the semantics bind all at once
when its last statement, `declare`, runs. A method's field is named `Type.method`.
"""

import re
from collections.abc import Iterator

from tree_sitter import Node

from unwind_analysis import ir
from unwind_analysis.languages.go.lower_expressions import IOTA, dotted
from unwind_analysis.languages.go.lower_statements import StatementLowering, local
from unwind_analysis.languages.go.names import SLICE, TYPE
from unwind_analysis.syntax import children, first_child

_NO_EFFECT_AT_START = ("defer_statement", "empty_statement", "fallthrough_statement")
_PASSES_ON = re.compile(rb"defer (next|[\w.]+\.(ServeHTTP|Next))\(")
_SERVED_BY = re.compile(r"(?<![\w.])([\w.]+)\.ServeHTTP\(")
_MOVES_PATH = re.compile(r"\.(?:Route)?Path = .*(?:TrimPrefix|Replace|\[\w.*:\]|\+ \w)")


class GoLowering(StatementLowering):
    def lower_body(self, node: Node) -> ir.Body:
        if node.type in ("type_spec", "struct_type"):
            return self.type_body(node)
        if self.key:
            return self._function_body(node)
        declared = [one for child in children(node) for one in self._package_level(child)]
        return ir.Body((*declared, ir.Operator("declare", (ir.Literal(self.path),))))

    def statement(self, node: Node) -> ir.Block:
        match node.type:
            case "short_var_declaration" | "assignment_statement":
                return self.lower_assignment(node)
            case "expression_statement":
                return self.lower_expression_statement(node)
            case "return_statement":
                return self.lower_return(node)
            case "var_declaration":
                return tuple(one for spec in _specs(node) for one in self._local_variables(spec))
            case "const_declaration":
                return tuple(ir.Assign(local(name), value) for name, value in self._constants(node))
            case "type_declaration":
                return tuple(
                    ir.Assign(local(TYPE + name), ir.Assign(local(name), value))
                    for name, value in self._types(node)
                )
            case "defer_statement" if _PASSES_ON.match(self.source, node.start_byte):
                return (self.lower(first_child(node)),)
        return () if node.type in _NO_EFFECT_AT_START else (self.lower(node),)

    def on_func_literal(self, node: Node) -> ir.Node:
        holder = node.parent.parent if node.parent and node.parent.type == "expression_list" else None
        name = holder and (self.field_text(holder, "name") or self.field_text(holder, "left"))
        function = self._function(node, name if name and name.isidentifier() else None)
        called = self._handed_on_to(node)
        if not called:
            return function
        moves_path = _MOVES_PATH.search(self.field_text(node, "body"))
        return ir.Operator("rewriter" if moves_path else "wrapper", (function, *called))

    def _handed_on_to(self, literal: Node) -> list[ir.Node]:
        """Return what a function literal seems to pass its request to, without lowering its body."""
        own = [name for name, _ in self.declared(literal.child_by_field_name("parameters"))]
        body = self.field_text(literal, "body")
        if not own:
            return []
        names = _SERVED_BY.findall(body) if ".ServeHTTP(" in body else []
        # With a writer and a request, a call that is given only one of them is no handler's.
        arguments = rf"\((?=[^\n]*\b{re.escape(own[-1])}\b)" + r"(?=[^\n]*,)" * (len(own) > 1)
        given = (name for name in self.parameter_names if f"{name}(" in body)
        names = names or [name for name in given if re.search(rf"(?<![\w.]){name}{arguments}", body)]
        return list(map(dotted, dict.fromkeys(names)))

    def _function(self, node: Node, name: str | None) -> ir.Function:
        arity = len(self.declared(node.child_by_field_name("parameters")))
        return ir.Function(name, self.nest(node), self.site(node), arity)

    def _package_level(self, node: Node) -> Iterator[ir.Node]:
        match node.type:
            case "import_declaration":
                for spec in _specs(node):
                    names = (ir.Imported(None, self.field_text(spec, "name")),)
                    yield ir.Import(self.field_text(spec, "path")[1:-1], names)
            case "function_declaration" | "method_declaration":
                name = self.field_text(node, "name")
                receivers = self.declared(node.child_by_field_name("receiver"))
                owners = [self.text(kind).partition("[")[0].strip("*() ") for _, kind in receivers]
                yield ir.Field(".".join([*owners, name]), self._function(node, name), None)
            case "const_declaration":
                yield from (ir.Field(name, value, None) for name, value in self._constants(node))
            case "type_declaration":
                yield from (ir.Field(name, value, None) for name, value in self._types(node))
            case "var_declaration":
                for spec in _specs(node):
                    yield from self._package_variables(spec)
            case "ERROR":
                for child in children(node):
                    yield from self._package_level(child)

    def _package_variables(self, spec: Node) -> Iterator[ir.Node]:
        """Code that was not followed, or the linker, may set any of these. What is written is a default."""
        kind, names = spec.child_by_field_name("type"), self.names(spec)
        values = list(map(self.lower, children(spec.child_by_field_name("value"))))
        if values and len(values) != len(names):
            values = [ir.Operator("result", (values[0], ir.Literal(n))) for n in range(len(names))]
        for position, name in enumerate(names):
            operator, value = ("variable", values[position]) if values else ("unset", self.zero(kind))
            whole = value.full_type if isinstance(value, ir.Cast) else kind and self.full_type(kind)
            value = ir.Operator(operator, (ir.Literal(name), value))
            yield ir.Field(name, value, self.annotation(kind), full_type=whole)

    def _local_variables(self, spec: Node) -> ir.Block:
        targets: list[ir.Node] = list(map(local, self.names(spec)))
        if written := children(spec.child_by_field_name("value")):
            return self.assignment(targets, written)
        return tuple(ir.Assign(one, self.typed_zero(spec.child_by_field_name("type"))) for one in targets)

    def _constants(self, node: Node) -> Iterator[tuple[str, ir.Node]]:
        values: list[ir.Node] = []
        for position, spec in enumerate(_specs(node)):
            # A constant without a value repeats the expression before it.
            if written := spec.child_by_field_name("value"):
                values, counts = list(map(self.lower, children(written))), "iota" in self.text(written)
                if kind := self.annotation(spec.child_by_field_name("type")):
                    values = [ir.Operator("convert", (kind, value)) for value in values]
            for name, value in zip(self.names(spec), values, strict=False):
                counter = ir.Assign(local(IOTA), ir.Literal(position))
                yield name, ir.Scoped((counter, value)) if counts else value

    def _types(self, node: Node) -> Iterator[tuple[str, ir.Node]]:
        for spec in children(node):
            name = self.field_text(spec, "name")
            if spec.type == "type_spec":
                yield name, ir.Class(name, self.nest(spec), self.site(spec), ())
            else:
                kind = spec.child_by_field_name("type")
                is_named = kind and kind.type not in ("slice_type", "map_type") and self.annotation(kind)
                yield name, is_named or self.full_type(kind)

    def _function_body(self, node: Node) -> ir.Body:
        receivers = self.declared(node.child_by_field_name("receiver"))
        parameters = [
            self._parameter(name, kind)
            for name, kind in receivers + self.declared(node.child_by_field_name("parameters"))
        ]
        self.parameter_names = tuple(one.name for one in parameters if one.name)
        start = [
            ir.Assign(local(name), ir.Operator("copy", (ir.Name(name),)))
            for name, kind in receivers
            if kind is not None and kind.type != "pointer_type"
        ]
        results = self.results_of(node)
        self.result_names = tuple(name for name, _ in results if name)
        self.is_main = node.type == "function_declaration" and self.field_text(node, "name") == "main"
        start += (ir.Assign(local(name), self.typed_zero(kind)) for name, kind in results if name)
        returns = self.annotation(results[0][1]) if results else None
        statements = self.statements_of(node.child_by_field_name("body"))
        statements = (*self.type_parameters(node), *start, *statements)
        return ir.Body(statements, tuple(parameters), returns, full_type=self.result_type(node))

    def _parameter(self, name: str, kind: Node | None) -> ir.Parameter:
        passing, whole = _passing(kind), self.full_type(kind)
        whole = ir.Operator(SLICE, (whole,)) if passing is ir.Passing.REST else whole
        return ir.Parameter(name, local(name), passing, annotation=self.annotation(kind), full_type=whole)


def _specs(declaration: Node) -> list[Node]:
    group = first_child(declaration)
    return children(group if group is not None and group.type.endswith("_list") else declaration)


def _passing(kind: Node | None) -> ir.Passing:
    is_rest = kind is not None and kind.parent is not None and kind.parent.type.startswith("variadic")
    return ir.Passing.REST if is_rest else ir.Passing.POSITIONAL

"""Lower JavaScript's imports and exports."""

from abc import ABC

from tree_sitter import Node

from unwind_analysis import ir
from unwind_analysis.languages.javascript import types
from unwind_analysis.languages.javascript.lower_statements import StatementLowering
from unwind_analysis.languages.javascript.lower_types import DECLARED_TYPES
from unwind_analysis.syntax import children, first_child


class ModuleLowering(StatementLowering, ABC):
    def lower_import(self, node: Node) -> ir.Block:
        clause = first_child(node)
        if clause and clause.type == "import_require_clause":
            whole = ir.Imported(None, self.text(first_child(clause)))
            return (ir.Import(self.string_value(clause.child_by_field_name("source")), (whole,), "require"),)
        names: list[ir.Imported] = []
        for part in children(clause) if clause and clause.type == "import_clause" else []:
            if part.type == "identifier":
                names.append(ir.Imported("default", self.text(part)))
            elif part.type == "namespace_import":
                names.append(ir.Imported(None, self.text(first_child(part))))
            else:
                names += (ir.Imported(*self._specifier(one)) for one in children(part))
        specifier = self.string_value(node.child_by_field_name("source"))
        types_only = any(child.type == "type" for child in node.children)
        return (ir.Import(specifier, tuple(names), for_effect=not names, types_only=types_only),)

    def lower_export(self, node: Node) -> ir.Block:
        keywords = {child.type for child in node.children}
        if declaration := node.child_by_field_name("declaration"):
            statements = self.statement(declaration)
            if declaration.type in DECLARED_TYPES:
                # Types are looked up in the module's scope, so that they are not among its values.
                declared = ir.Name(types.slot(self.field_text(declaration, "name")))
                default = ir.Assign(ir.Name(types.slot("default"), ir.Binding.BLOCK), declared)
                return (*statements, default) if "default" in keywords else statements
            names = [name for statement in statements for name in declared_names(statement)]
            exports = (
                ir.Export(
                    "default" if "default" in keywords else n, ir.Name(n), self._name_site(declaration, n)
                )
                for n in names
            )
            return (*exports, *statements)
        if value := node.child_by_field_name("value"):
            hidden = ir.Name("<default>", ir.Binding.BLOCK)
            at = self.site(next((child for child in node.children if child.type == "default"), node))
            return (ir.Export("default", hidden, at), ir.Assign(hidden, self.lower(value)))
        clause = first_child(node)
        if "=" in keywords:
            target = ir.Member(ir.Name("module"), "exports")
            return (ir.Assign(target, self.lower(clause), at=self.site(node.children[0])),)
        pairs: list[tuple[str | None, str | None]] = [(None, None)]
        named = [node]
        if clause and clause.type == "export_clause":
            pairs = [self._specifier(one) for one in children(clause)]
            named = [one.child_by_field_name("alias") or one for one in children(clause)]
        elif clause and clause.type == "namespace_export":
            pairs = [(None, self.text(first_child(clause)))]
        source = node.child_by_field_name("source")
        sites = [self.site(one) for one in named]
        if source is None:
            return tuple(
                ir.Export(outer, ir.Name(inner), at)
                for (inner, outer), at in zip(pairs, sites, strict=True)
                if inner
            )
        specifier = self.string_value(source)
        imported = tuple(ir.Imported(inner, f"<{outer} from {specifier}>") for inner, outer in pairs)
        exported = (
            ir.Export(outer, ir.Name(one.alias), at)
            for (_, outer), one, at in zip(pairs, imported, sites, strict=True)
        )
        return (ir.Import(specifier, imported, types_only="type" in keywords), *exported)

    def _name_site(self, declaration: Node, name: str) -> ir.Site:
        """Return where a declaration binds a name, which may be within a pattern."""
        holders = [declaration] if declaration.child_by_field_name("name") else children(declaration)
        pending = [found for one in holders if (found := one.child_by_field_name("name"))]
        for node in pending:
            if not node.named_child_count and self.text(node) == name:
                return self.site(node)
            pending += children(node)
        return self.site(declaration)

    def _specifier(self, node: Node) -> tuple[str, str]:
        name = self.field_text(node, "name").strip("'\"")
        return name, self.field_text(node, "alias").strip("'\"") or name


def module_order(statement: ir.Node) -> int:
    if isinstance(statement, ir.Export):
        return 0
    return 1 if isinstance(statement, ir.Import) and statement.form != "require" else 2


def as_import(target: ir.Node, value: ir.Node) -> ir.Import | None:
    """Read `const x = require("y")` as an import, which can wait until `x` is used."""
    match value:
        case ir.Call(ir.Name("require"), (ir.Literal(str() as specifier),)):
            if isinstance(target, ir.Name):
                return ir.Import(specifier, (ir.Imported(None, target.name),), "require")
            names = []
            for part in target.parts if isinstance(target, ir.Unpack) else ():
                match part:
                    case ir.Part(ir.Literal(str() as member), ir.Name(alias), None):
                        names.append(ir.Imported(member, alias))
                    case _:
                        return None
            return ir.Import(specifier, tuple(names), "require") if names else None
    return None


def declared_names(node: ir.Node) -> list[str]:
    match node:
        case ir.Name(name):
            return [name]
        case ir.Assign(target):
            return declared_names(target)
        case ir.Unpack(parts):
            return [name for part in parts for name in declared_names(part.target)]
        case ir.Import(_, names):
            return [imported.alias for imported in names]
    return []

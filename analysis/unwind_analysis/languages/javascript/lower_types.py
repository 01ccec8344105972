"""Lower TypeScript's types to expressions that build them. `types` says what they evaluate to."""

from abc import ABC

from tree_sitter import Node

from unwind_analysis import ir
from unwind_analysis.languages.javascript import types
from unwind_analysis.syntax import Lowering, children, first_child

DECLARED_TYPES = ("interface_declaration", "type_alias_declaration")

_NAMES = ("type_identifier", "predefined_type", "identifier")
_WRAPPERS = ("parenthesized_type", "readonly_type", "default_type", "constraint")
_SIGNATURES = ("method_signature", "abstract_method_signature", "function_type")
_MODIFIERS = {"opting_type_annotation": "?", "adding_type_annotation": "?", "omitting_type_annotation": "-?"}
_UNKNOWN = ir.Name(types.slot("unknown"))
_UNDEFINED = ir.Name(types.slot("undefined"))


class TypeLowering(Lowering, ABC):
    def full_type(self, node: Node | None, *, is_optional: bool = False) -> ir.Node | None:
        """All but a bare name gets a body of its own, which start-up neither lowers nor depends on."""
        node = first_child(node) if node and node.type == "type_annotation" else node
        if node is None:
            return _optional(_UNKNOWN) if is_optional else None
        is_inline = node.type in _NAMES or not is_type(node)
        written = self._type(node) if is_inline else ir.Deferred(self.nest(node), self.site(node))
        return _optional(written) if is_optional else written

    def type_declaration(self, node: Node) -> ir.Assign:
        name = self.field_text(node, "name")
        return ir.Assign(ir.Name(types.slot(name), ir.Binding.BLOCK), self._type_function(node, name))

    def class_options(self, node: Node, extends: Node | None) -> tuple[ir.Pair, ...]:
        names = [
            self.field_text(one, "name") for one in children(node.child_by_field_name("type_parameters"))
        ]
        options = {
            types.PARAMETERS: ir.ListOf(tuple(map(ir.Literal, names))) if names else None,
            types.BASE_ARGUMENTS: extends and self.full_type(extends.child_by_field_name("type_arguments")),
        }
        return tuple(ir.Pair(ir.Literal(key), value) for key, value in options.items() if value)

    def type_body(self, node: Node) -> ir.Body:
        """A generic's parameters, and the key of a mapped type, are those of a function."""
        declared = children(node.child_by_field_name("type_parameters"))
        if node.type == "index_signature":
            declared = children(node)[:1]
            result = self._type(node.child_by_field_name("type"))
        elif node.type == "interface_declaration":
            bases = [
                base for one in children(node) if one.type == "extends_type_clause" for base in children(one)
            ]
            result = self._type(node.child_by_field_name("body"))
            result = _form(types.INTERSECTION, *map(self._type, bases), result) if bases else result
        elif node.type == "type_alias_declaration":
            result = self._type(node.child_by_field_name("value"))
        else:
            declared, result = [], self._type(node)
        return ir.Body((ir.Jump(ir.Exit.RETURN, result),), tuple(map(self._type_parameter, declared)))

    def _type_parameter(self, node: Node) -> ir.Parameter:
        name = self.field_text(node, "name")
        default = self._type(node.child_by_field_name("value") or node.child_by_field_name("constraint"))
        return ir.Parameter(name, ir.Name(types.slot(name), ir.Binding.BLOCK), default=default)

    def _type_function(self, node: Node, name: str | None = None) -> ir.Node:
        return ir.Function(name, self.nest(node), self.site(node), 0, ir.Flavor.TYPE)

    def _type(self, node: Node | None) -> ir.Node:
        if node is None:
            return _UNKNOWN
        kind, parts = node.type, children(node)
        if kind in _NAMES:
            return ir.Name(types.slot(self.text(node)))
        if kind in _WRAPPERS or kind.endswith("type_annotation"):
            return self._type(first_child(node))
        if kind in _SIGNATURES:
            returned = node.child_by_field_name("return_type")
            return _form(types.FUNCTION, self._type_function(returned) if returned else _UNKNOWN)
        match kind:
            case "generic_type":
                given = children(node.child_by_field_name("type_arguments"))
                return _form(types.GENERIC, self._type(parts[0]), *map(self._type, given))
            case "nested_type_identifier" | "nested_identifier" | "member_expression":
                is_import = parts[0].type == "call_expression"
                owner = self.lower(parts[0]) if is_import else self._type(parts[0])
                return _form(types.MEMBER, owner, ir.Literal(self.text(parts[-1])))
            case "literal_type":
                is_empty = self.text(node) in ("null", "undefined")
                return ir.Name(types.slot(self.text(node))) if is_empty else self._literal(node)
            case "template_literal_type":
                return ir.Name(types.slot("string"))
            case "union_type":
                return _form(types.UNION, *map(self._type, _options(node)))
            case "intersection_type":
                return _form(types.INTERSECTION, *map(self._type, _options(node)))
            case "array_type":
                return _form(types.ARRAY, self._type(first_child(node)))
            case "tuple_type":
                return _form(types.TUPLE, *map(self._tuple_item, parts))
            case "lookup_type":
                return _form(types.LOOKUP, *map(self._type, parts))
            case "index_type_query":
                return _form(types.KEYOF, self._type(first_child(node)))
            case "conditional_type" if len(parts) == 4:
                spread = [_UNKNOWN] if parts[0].type == "type_identifier" else []
                return _form(types.CONDITIONAL, *map(self._type, parts), *spread)
            case "infer_type":
                return _form(types.INFER, ir.Literal(self.text(first_child(node))))
            case "type_query":
                return _form(types.TYPEOF, self.lower(first_child(node)))
            case "object_type" | "interface_body":
                return self._object_type(parts)
            case "type_arguments":
                return ir.ListOf(tuple(map(self._type, parts)))
        return _UNKNOWN

    def _literal(self, node: Node) -> ir.Node:
        return _form(types.LITERAL, self.lower(first_child(node)))

    def _tuple_item(self, node: Node) -> ir.Node:
        is_labelled = node.type.endswith("_parameter")
        if node.type == "rest_type" or self.text(node).startswith("..."):
            held = node.child_by_field_name("type") if is_labelled else first_child(node)
            return _form(types.REST, self._type(held))
        if node.type.startswith("optional"):
            return _optional(self._type(node.child_by_field_name("type") or first_child(node)))
        return self._type(node.child_by_field_name("type") if is_labelled else node)

    def _object_type(self, members: list[Node]) -> ir.Node:
        lowered: list[ir.Node] = []
        for member in members:
            name, written = member.child_by_field_name("name"), member.child_by_field_name("type")
            clause = first_child(member)
            if clause and clause.type == "mapped_type_clause":
                if clause.child_by_field_name("alias"):
                    return _UNKNOWN
                modifier = ir.Literal(_MODIFIERS.get(written.type, "") if written else "")
                keys = self._type(clause.child_by_field_name("type"))
                return _form(types.MAPPED, keys, self._type_function(member), modifier)
            if member.type == "index_signature":
                lowered.append(_form(types.REST, self._type(written)))
            elif name and member.type in ("property_signature", "method_signature"):
                is_computed = name.type == "computed_property_name"
                key = (
                    self.lower(name)
                    if is_computed
                    else ir.Literal(self.text(name).strip("'\""), self.site(name))
                )
                held = self._type(member if member.type == "method_signature" else written)
                lowered.append(_form(types.FIELD, key, _optional(held) if is_optional(member) else held))
        return _form(types.OBJECT, *lowered)


def is_type(node: Node) -> bool:
    return "type" in node.type or node.type in (*DECLARED_TYPES, "index_signature", *_SIGNATURES)


def is_optional(declaration: Node) -> bool:
    return any(child.type == "?" for child in declaration.children)


def _options(node: Node) -> list[Node]:
    """The grammar nests a union to the left, however long it is."""
    found: list[Node] = []
    kind = node.type
    while node.type == kind and (parts := children(node)):
        node, found = parts[0], parts[1:] + found
    return [node, *found]


def _form(form: str, *operands: ir.Node) -> ir.Node:
    return ir.Operator(form, operands)


def _optional(written: ir.Node) -> ir.Node:
    return _form(types.UNION, written, _UNDEFINED)

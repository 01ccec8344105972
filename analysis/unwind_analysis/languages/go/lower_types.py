"""Lower Go's types and composite literals.

A type is lowered in three ways: to its zero value, to the named type within it, without pointers or slices,
and in full. Start-up never evaluates a full type, since that can load packages.
"""

import re
from abc import ABC

from tree_sitter import Node

from unwind_analysis import ir
from unwind_analysis.languages.go.names import (
    BASIC,
    EMBEDDED,
    FUNCTION,
    GENERIC,
    MAP,
    METHODS,
    PARAMETERS,
    POINTER,
    SLICE,
    TUPLE,
    TYPE,
    UNDERLYING,
)
from unwind_analysis.syntax import Lowering, children, first_child

_NUMBER_TYPE = re.compile(r"u?int(\d+|ptr)?|float\d+|complex\d+|byte|rune")
_LIST_TYPES = ("slice_type", "array_type", "implicit_length_array_type")
# A field with one of these tags is filled from the environment, a file or the command line.
_SETTING_TAG = re.compile(r'\b(env|envconfig|mapstructure|koanf|yaml|toml|ini|conf|long|default):"')

ANY = ir.Operator(BASIC, (ir.Literal("any"),))


class TypeLowering(Lowering, ABC):
    def __init__(self, path: str, key: ir.BodyKey, source: bytes) -> None:
        super().__init__(path, key, source)
        self._structs: dict[int, ir.Class] = {}

    def annotation(self, node: Node | None) -> ir.Node | None:
        if node is None:
            return None
        match node.type:
            case "type_identifier" | "identifier":
                return None if scalar_zero(self.text(node)) else ir.Name(TYPE + self.text(node))
            case "qualified_type":
                package = ir.Name(TYPE + self.field_text(node, "package"))
                return ir.Member(package, self.field_text(node, "name"))
            case "pointer_type" | "parenthesized_type":
                return self.annotation(first_child(node))
            case "generic_type":
                return self.annotation(node.child_by_field_name("type"))
            case "map_type":
                return self.annotation(node.child_by_field_name("value"))
            case "struct_type":
                if node.id not in self._structs:
                    self._structs[node.id] = ir.Class(None, self.nest(node), self.site(node), ())
                return self._structs[node.id]
        return self.annotation(node.child_by_field_name("element")) if node.type in _LIST_TYPES else None

    def full_type(self, node: Node | None) -> ir.Node:
        if node is None:
            return ANY
        part = node.child_by_field_name
        match node.type:
            case "type_identifier" | "identifier" if scalar_zero(name := self.text(node)):
                return ir.Operator(BASIC, (ir.Literal(name),))
            case "pointer_type":
                return ir.Operator(POINTER, (self.full_type(first_child(node)),))
            case "parenthesized_type" | "type_elem":
                return self.full_type(first_child(node))
            case "generic_type":
                given = map(self.full_type, children(part("type_arguments")))
                return ir.Operator(GENERIC, (self.full_type(part("type")), *given))
            case "map_type":
                return ir.Operator(MAP, (self.full_type(part("key")), self.full_type(part("value"))))
            case "function_type":
                return ir.Operator(FUNCTION, (self.result_type(node) or ANY,))
            case kind if kind in _LIST_TYPES:
                return ir.Operator(SLICE, (self.full_type(part("element")),))
        return self.annotation(node) or ANY

    def result_type(self, function: Node) -> ir.Node | None:
        kinds = tuple(self.full_type(kind) for _, kind in self.results_of(function))
        return ir.Operator(TUPLE, kinds) if len(kinds) > 1 else next(iter(kinds), None)

    def results_of(self, function: Node) -> list[tuple[str, Node | None]]:
        result = function.child_by_field_name("result")
        return self.declared(result) if result is None or result.type == "parameter_list" else [("", result)]

    def declared(self, parameters: Node | None) -> list[tuple[str, Node | None]]:
        """Return the name and the type of each parameter or result."""
        return [
            (name, one.child_by_field_name("type"))
            for one in children(parameters)
            for name in self.names(one) or [""]
        ]

    def names(self, node: Node) -> list[str]:
        return [self.text(name) for name in node.children_by_field_name("name") if name.is_named]

    def type_parameters(self, declaration: Node) -> ir.Block:
        names = [name for name, _ in self.declared(declaration.child_by_field_name("type_parameters"))]
        return (_list_of_names(PARAMETERS, names),) if names else ()

    def typed_zero(self, node: Node | None) -> ir.Node:
        zero = self.zero(node)
        return zero if scalar_zero(self.text(node)) else ir.Cast(zero, self.full_type(node))

    def type_value(self, node: Node | None) -> ir.Node:
        return self.annotation(node) or ir.Opaque("its type is not known")

    def zero(self, node: Node | None) -> ir.Node:
        if node is None:
            return ir.Opaque("the code is incomplete")
        if node.type in _LIST_TYPES:
            return ir.ListOf(())
        if node.type == "map_type":
            return ir.MapOf(())
        if node.type in ("type_identifier", "qualified_type", "generic_type", "struct_type"):
            return scalar_zero(self.text(node)) or ir.Operator("zero", (self.type_value(node),))
        return ir.Literal(None)

    def type_body(self, node: Node) -> ir.Body:
        """Lower the declaration of a type, or a struct type without a name."""
        shape = node.child_by_field_name("type") or node
        start = self.type_parameters(node)
        if shape.type == "interface_type":
            return ir.Body((*start, *self._interface(shape)))
        if shape.type != "struct_type":
            whole = self.full_type(shape)
            underlying = ir.Field(UNDERLYING, self.zero(shape), self.annotation(shape), full_type=whole)
            return ir.Body((*start, underlying))
        fields: list[ir.Node] = []
        embedded: list[str] = []
        for declaration in children(first_child(shape)):
            kind, tag = declaration.child_by_field_name("type"), declaration.child_by_field_name("tag")
            names = [(self.text(one), one) for one in declaration.children_by_field_name("name")]
            whole = self.full_type(kind)
            if not names:
                names = [(self.text(kind).partition("[")[0].rpartition(".")[2], kind or declaration)]
                embedded.append(names[0][0])
                whole = ir.Operator(POINTER, (whole,)) if self.text(declaration).startswith("*") else whole
            tags = self.lower(tag) if tag else None
            for name, place in names:
                zero, at = self._unset_field(declaration, name), self.site(place)
                fields.append(ir.Field(name, zero, self.annotation(kind), None, whole, at, decorators=tags))
        return ir.Body((*start, *fields, _list_of_names(EMBEDDED, embedded)))

    def on_composite_literal(self, node: Node) -> ir.Node:
        kind = node.child_by_field_name("type")
        made = self._composite(node, kind, node.child_by_field_name("body"))
        is_told = kind is None or kind.type in ("type_identifier", "qualified_type", "struct_type")
        return made if is_told else ir.Cast(made, self.full_type(kind))

    def _interface(self, shape: Node) -> ir.Block:
        """A method is a field of a function's type. An interface that is embedded is one with no name."""
        fields = []
        for one in children(shape):
            name = self.field_text(one, "name")
            kind = ir.Operator(FUNCTION, (self.result_type(one) or ANY,)) if name else self.full_type(one)
            fields.append(ir.Field(name, None, None, full_type=kind))
        return (*fields, _list_of_names(METHODS, [one.name for one in fields if one.name]))

    def _unset_field(self, declaration: Node, name: str) -> ir.Node:
        if self.text(declaration).startswith("*"):
            return ir.Literal(None)
        zero, tag = self.zero(declaration.child_by_field_name("type")), self.field_text(declaration, "tag")
        if not _SETTING_TAG.search(tag):
            return zero
        return ir.Operator("setting", (ir.Literal(name), zero, ir.Literal(tag)))

    def _composite(self, node: Node, kind: Node | None, body: Node | None) -> ir.Node:
        while kind is not None and kind.type == "pointer_type":
            kind = first_child(kind)
        if kind is not None and kind.type in _LIST_TYPES:
            element = kind.child_by_field_name("element")
            return ir.ListOf(tuple(self._element(_value_of(one), element) for one in children(body)))
        if kind is not None and kind.type == "map_type":
            value = kind.child_by_field_name("value")
            pairs = (
                ir.Pair(self._element(first_child(one), None), self._element(_value_of(one), value))
                for one in children(body)
            )
            return ir.MapOf(tuple(pairs))
        return self._construction(node, self.type_value(kind), body)

    def _element(self, node: Node | None, kind: Node | None) -> ir.Node:
        inner = first_child(node)
        if inner is None or inner.type != "literal_value":
            return self.lower(inner)
        return self._composite(inner, kind, inner)

    def _construction(self, node: Node, kind: ir.Node, body: Node | None) -> ir.Node:
        """Lower the literal of a named type. Only evaluation shows if it is a struct, a slice or a map."""
        arguments: list[ir.Node] = []
        for element in children(body):
            inner = first_child(_value_of(element))
            if inner is not None and inner.type == "literal_value":
                value = self._construction(inner, ir.Operator("element type", (kind,)), inner)
            else:
                value = self.lower(inner)
            if element.type == "keyed_element":
                key = first_child(element) or element
                name = self.text(key).strip('"`')
                # Only a key in quotes has a site, which tells it from a field's or a constant's name.
                value = ir.Pair(ir.Literal(name, None if name == self.text(key) else self.site(key)), value)
            arguments.append(value)
        call = self.call(node, kind, tuple(arguments))
        call.constructs = True
        return call


def scalar_zero(type_name: str) -> ir.Literal | None:
    """Return the zero value of a type that the language itself declares."""
    if type_name in ("any", "error"):
        return ir.Literal(None)
    if type_name in ("string", "bool"):
        return ir.Literal("" if type_name == "string" else False)
    return ir.Literal(0) if _NUMBER_TYPE.fullmatch(type_name) else None


def _value_of(element: Node) -> Node | None:
    return element.child_by_field_name("value") if element.type == "keyed_element" else element


def _list_of_names(slot: str, names: list[str]) -> ir.Node:
    return ir.Assign(ir.Name(slot, ir.Binding.BLOCK), ir.ListOf(tuple(map(ir.Literal, names))))

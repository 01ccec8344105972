"""TypeScript's types as values, and the lookup of their names, which are apart from those of values.

A type is a `Class`, a `Library` (also for `string` or `Date`), a `Closure` that computes an interface or an
alias, or an `Applied`. The base of that is a generic, or a `Library` that is named after a form here.
What is optional is a union with `undefined`.
"""

from unwind_analysis import ir
from unwind_analysis.evaluate import members
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    Applied,
    Class,
    Closure,
    Const,
    Library,
    Module,
    Obj,
    Scope,
    Value,
    text_of,
)

PREFIX = "<type>"

ARRAY = f"{PREFIX}array"
# It holds the subject, the pattern and both results, and one more part if it spreads over a union.
CONDITIONAL = f"{PREFIX}conditional"
# It holds the enum's object.
ENUM = f"{PREFIX}enum"
# It holds the key and the type.
FIELD = f"{PREFIX}field"
# It holds the type of the result.
FUNCTION = f"{PREFIX}function"
# It holds the name that it binds.
INFER = f"{PREFIX}infer"
INTERSECTION = f"{PREFIX}intersection"
KEYOF = f"{PREFIX}keyof"
LITERAL = f"{PREFIX}literal"
LOOKUP = f"{PREFIX}lookup"
# It holds the keys, the function that gives the type for one, and the modifier.
MAPPED = f"{PREFIX}mapped"
OBJECT = f"{PREFIX}object"
# The rest of a tuple, or the values of an index signature.
REST = f"{PREFIX}rest"
TUPLE = f"{PREFIX}tuple"
TYPEOF = f"{PREFIX}typeof"
UNION = f"{PREFIX}union"
# These two are operators only, and no value has their form.
GENERIC = f"{PREFIX}generic"
MEMBER = f"{PREFIX}member"

# The options of a class.
PARAMETERS = "type parameters"
BASE_ARGUMENTS = "type arguments of the base"


def slot(name: str) -> str:
    return PREFIX + name


def made(form: str, *parts: Value) -> Applied:
    return Applied(Library(form), parts)


def operate(vm: Machine, form: str, operands: list[Value]) -> Value:
    if form == GENERIC:
        return Applied(operands[0], tuple(operands[1:]))
    if form == MEMBER:
        return _member(vm, operands[0], text_of(operands[1]) or "")
    return made(form, *operands)


def unbound(vm: Machine, name: str, scope: Scope) -> Value:
    """Look up a type that no interface, alias or import binds: a class, an enum or a global one."""
    bare = name.removeprefix(PREFIX)
    for held in _scopes(scope):
        # A variable or a parameter of the same name is none of these.
        if bare in held.slots and (held.parent is None or bare[:1].isupper()):
            found = vm.read(held, bare)
            if isinstance(found, Class | Obj | Module):
                return _of_value(found)
    return Library(bare)


def exported(vm: Machine, owner: Value, name: str, seen: tuple[Module, ...] = ()) -> Value | None:
    if not isinstance(owner, Module):
        return owner if name == "default" else _of_value(vm.member(owner, name))
    scope, body = vm.load(owner), vm.sources.body(owner.path, ())
    if body and name in owner.slots and (local := _local_name(body, name)):
        return vm.eval(ir.Name(slot(local)), scope)
    is_declared = name == "default" or isinstance(scope.slots.get(slot(name)), Closure)
    if is_declared and (declared := vm.read(scope, slot(name))):
        return declared
    stars = [one for one in members.star_modules(vm, owner) if one not in seen]
    stars.sort(key=lambda one: not isinstance(one, Module))
    return next(filter(None, (exported(vm, one, name, (*seen, owner)) for one in stars)), None)


def _local_name(module: ir.Body, exported: str) -> str | None:
    """`export default Name` goes through a hidden variable, and no variable holds an interface."""
    local = None
    for statement in module.statements:
        match statement:
            case ir.Export(name, ir.Name(inner)) if name == exported:
                local = inner
            case ir.Assign(ir.Name("<default>"), ir.Name(inner)) if local == "<default>":
                local = inner
    return local


def _member(vm: Machine, owner: Value, name: str) -> Value:
    match owner:
        case Applied(Library(form), (Obj() as held,)) if form == ENUM:
            return vm.read(held, slot(name)) or _of_value(vm.member(held, name))
    return exported(vm, owner, name) or Library("unknown")


def _of_value(value: Value) -> Value:
    """An object is an enum or a namespace, and a scalar is a member of an enum."""
    if isinstance(value, Obj):
        return made(ENUM, value)
    return made(LITERAL, value) if isinstance(value, Const) and value.value is not None else value


def _scopes(scope: Scope | None) -> list[Scope]:
    return [scope, *_scopes(scope.parent)] if scope else []

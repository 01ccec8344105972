"""Java's type variables, and the types that members have once those are filled in."""

from unwind_analysis import ir
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.reflection import Member, inner_scope
from unwind_analysis.evaluate.values import Applied, Class, Library, Scope, Unknown, Value, base_of
from unwind_analysis.typings.java.marks import body_of, type_name


def arguments_of(declared: Value) -> tuple[Value, ...]:
    return declared.arguments if isinstance(declared, Applied) else ()


def scopes_of(vm: Machine, declared: Value) -> dict[Class, Scope]:
    """Return a scope for the class and for each of its supertypes, in which the type variables are bound."""
    scopes: dict[Class, Scope] = {}
    pending = [declared]
    for one in pending:
        cls = base_of(one)
        if isinstance(cls, Class) and cls not in scopes:
            body = vm.sources.body(cls.node.at.path, cls.node.body) or ir.Body(())
            given = dict(
                zip((variable.name for variable in body.parameters), arguments_of(one), strict=False)
            )
            scope = scopes[cls] = inner_scope(cls)
            scope.slots.update((v.name, given.get(v.name) or Library("Object")) for v in body.parameters)
            pending += vm.items(vm.eval(body.full_type, scope)) if body.full_type else ()
    return scopes


def library_bases(vm: Machine, declared: Value) -> list[Value]:
    """Return the supertypes from libraries, with their arguments: `JpaRepository<Order, Long>`."""
    bodies = (
        (vm.sources.body(c.node.at.path, c.node.body), scope) for c, scope in scopes_of(vm, declared).items()
    )
    bases = (
        one
        for body, scope in bodies
        if body and body.full_type
        for one in vm.items(vm.eval(body.full_type, scope))
    )
    return [one for one in bases if isinstance(base_of(one), Library)]


def type_of(vm: Machine, member: Member, scopes: dict[Class, Scope]) -> Value:
    """Return a field's type, or a method's result."""
    written = member.node.full_type
    return (
        vm.eval(written, scopes.get(member.owner) or inner_scope(member.owner))
        if written
        else Unknown("it has no type")
    )


def parameters_of(vm: Machine, method: Member) -> list[Member]:
    """Return a method's parameters as members, with the names and annotations that boot leaves out."""
    body = body_of(vm, method)
    return [
        Member(
            method.owner,
            ir.Field(one.name or "", None, one.annotation, one.decorators, one.full_type, one.at),
        )
        for one in (body.parameters if body else ())
        if isinstance(one.decorators, ir.Declaration)
    ]


def spelled(declared: Value) -> str:
    """Name a generic's instance after its arguments, as in `PageOrder`."""
    name = type_name(declared).replace("[]", "Array")
    return name[:1].upper() + name[1:] + "".join(map(spelled, arguments_of(declared)))

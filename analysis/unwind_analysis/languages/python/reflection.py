"""The built-ins with which Python code inspects objects, classes and modules."""

from unwind_analysis.evaluate import classes, members
from unwind_analysis.evaluate.branches import truth
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Bound,
    Builtin,
    Class,
    Closure,
    Const,
    Handler,
    Library,
    Maybe,
    Module,
    Native,
    Obj,
    Seq,
    Store,
    Unknown,
    Value,
    assume,
    native_of,
    text_of,
    unknown_from,
)
from unwind_analysis.languages import common

_SCALAR_TYPES = {"str": str, "int": int, "float": float, "bool": bool}
_LIST_TYPES = ("list", "tuple", "set", "frozenset")


def namespace(vm: Machine, owner: Value) -> Value:
    """Return what `vars()` would."""
    if isinstance(owner, Class):
        classes.prepare(vm, owner)
    store = vm.load(owner) if isinstance(owner, Module) else owner
    if not isinstance(store, Store) or isinstance(store, Native):
        return unknown_from(owner)
    return Obj(is_map=True, slots={k: v for k, v in store.slots.items() if not str(k).startswith("<")})


def _names(vm: Machine, owner: Value) -> list[Value]:
    cls = owner.cls if isinstance(owner, Obj) else owner if isinstance(owner, Class) else None
    holders = [
        owner,
        *(base for base in (classes.ancestry(vm, cls) if cls else []) if isinstance(base, Class)),
    ]
    names = [name for holder in holders for name in vm.items(namespace(vm, holder))]
    return common.in_order(list({members.key_of(vm, name): name for name in names}.values()))


def _get_members(vm: Machine, given: Arguments) -> Value:
    owner, test = given.at(0), given.get(1, "predicate")
    pairs = common.transform(
        vm, _names(vm, owner), lambda name, _: Seq([name, _get_attribute(vm, Arguments([owner, name]))])
    )
    return vm.new_list(
        common.select(vm, pairs, lambda p: vm.call(test, vm.item(p, Const(1)))) if test else pairs
    )


def _find_attribute(vm: Machine, owner: Value, name: Value) -> Value | None:
    """Return the attribute, or None if it is certain that there is none."""
    text = text_of(name)
    if text is None:
        return unknown_from(name)
    if found := members.find_member(vm, owner, text):
        return found
    cls = owner.cls if isinstance(owner, Obj) else owner if isinstance(owner, Class) else None
    is_closed = isinstance(owner, Module | Closure | Bound | Const) or (
        cls and not classes.foreign_base(vm, cls)
    )
    native = native_of(owner)
    return None if is_closed or (isinstance(native, Native) and native.is_closed) else vm.member(owner, text)


def _get_attribute(vm: Machine, given: Arguments) -> Value:
    def get(owner: Value, name: Value) -> Value:
        found, default, text = _find_attribute(vm, owner, name), given.get(2), text_of(name) or ""
        if isinstance(found, Unknown | Library) and isinstance(default, Const) and text.isupper():
            # `getattr(config, "PREFIX", "")` is a setting with a default, whatever `config` is.
            return assume(default, text)
        return found or default or unknown_from(owner)

    return vm.each(given.at(0), lambda owner: vm.each(given.at(1), lambda name: get(owner, name)))


def _has_attribute(vm: Machine, given: Arguments) -> Value:
    def test(owner: Value) -> Value:
        found = _find_attribute(vm, owner, given.at(1))
        return unknown_from(found) if isinstance(found, Unknown | Library | Maybe) else Const(bool(found))

    return vm.each(given.at(0), test)


def _set_attribute(vm: Machine, given: Arguments) -> Value:
    if name := text_of(given.at(1)):
        members.set_member(vm, given.at(0), name, given.at(2))
    return NONE


def _is_instance(vm: Machine, given: Arguments) -> Value:
    kinds = kind.items if isinstance(kind := given.at(1), Seq) else [kind]

    def test(value: Value) -> Value:
        verdicts = [_is_of_kind(vm, value, one) for one in kinds]
        if True not in verdicts and None in verdicts:
            return unknown_from(value)
        return Const(True in verdicts, (), value.assumed if isinstance(value, Const) else None)

    return vm.each(given.at(0), test)


def _is_of_kind(vm: Machine, value: Value, kind: Value) -> bool | None:
    if isinstance(value, Unknown | Library) or not isinstance(kind, Class | Library):
        return None
    if isinstance(kind, Class):
        return isinstance(value, Obj) and value.cls is not None and kind in classes.ancestry(vm, value.cls)
    if kind.path in _SCALAR_TYPES:
        return isinstance(value, Const) and isinstance(value.value, _SCALAR_TYPES[kind.path])
    if kind.path in _LIST_TYPES:
        return isinstance(value, Seq)
    if kind.path in ("dict", "type"):
        return isinstance(value, Class) if kind.path == "type" else isinstance(value, Obj) and value.is_map
    if kind.path in vm.stand_ins:
        native = native_of(value)
        return isinstance(native, Native) and native.is_a(kind.path.rpartition(".")[2])
    if check := vm.library.get(f"{kind.path}.__instancecheck__"):
        return truth(vm, check(vm, Arguments([value]))).guess
    return None if isinstance(value, Obj | Native | Seq) and not isinstance(value, Builtin) else False


def _is_subclass(vm: Machine, given: Arguments) -> Value:
    cls, base = given.at(0), given.at(1)
    if not isinstance(cls, Class):
        return unknown_from(cls)
    line = classes.ancestry(vm, cls)
    if isinstance(base, Class):
        return Const(base in line)
    if not isinstance(base, Library):
        return unknown_from(base)
    if classes.inherits(vm, cls, (base.path,)) or not classes.foreign_base(vm, cls):
        return Const(classes.inherits(vm, cls, (base.path,)))
    # A model may know how its library's classes are related.
    check = vm.library.get(f"{base.path}.__subclasscheck__")
    return check(vm, Arguments([cls])) if check else unknown_from(base)


def _type(vm: Machine, given: Arguments) -> Value:
    if len(given.positional) != 1:
        return Unknown("a class is made at run time")
    match given.at(0):
        case Const(scalar, _, None) if type(scalar).__name__ in _SCALAR_TYPES:
            return Library(type(scalar).__name__)
        case Class():
            return Library("type")
        case Closure():
            return Library("types.FunctionType")
        case Obj(is_map=True):
            return Library("dict")
    return vm.member(given.at(0), "__class__")


def _is_a(*kinds: type[Value]) -> Handler:
    def test(value: Value) -> Value:
        return (
            unknown_from(value) if isinstance(value, Unknown | Library) else Const(isinstance(value, kinds))
        )

    return lambda vm, given: vm.each(given.at(0), test)


FUNCTIONS: dict[str, Handler] = {
    "getattr": _get_attribute,
    "hasattr": _has_attribute,
    "setattr": _set_attribute,
    "object.__setattr__": _set_attribute,
    "vars": lambda vm, given: namespace(vm, given.at(0)),
    "dir": lambda vm, given: vm.new_list(_names(vm, given.at(0))),
    "type": _type,
    "isinstance": _is_instance,
    "issubclass": _is_subclass,
    "callable": _is_a(Closure, Bound, Class, Builtin),
    "inspect.getmembers": _get_members,
    "inspect.isclass": _is_a(Class),
    "inspect.ismodule": _is_a(Module),
    "inspect.isfunction": _is_a(Closure),
    "inspect.ismethod": _is_a(Bound),
}

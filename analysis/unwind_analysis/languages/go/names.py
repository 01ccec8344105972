"""Names that no Go program can spell, with which lowering tells the semantics what the IR has no node for."""

# Before the name of a type or of its package. `mux *mux.Router` is common, and the variable must not hide it.
TYPE = "<type>"
# In the body of a type: the fields that a struct embeds, an interface's methods, or what any other type is.
EMBEDDED = "<embedded>"
METHODS = "<methods>"
UNDERLYING = "<underlying>"
# In the body of a generic type or function, which starts by listing its type parameters.
PARAMETERS = "<parameters>"
# On a function that was converted to a named type, which may give it methods.
NAMED = "<named>"
# The operators that make full types. Each is also the path of the type's constructor.
POINTER = "<pointer>"
SLICE = "<slice>"
MAP = "<map>"
FUNCTION = "<function>"
TUPLE = "<tuple>"
GENERIC = "<generic>"
BASIC = "<basic>"

"""Names that no program can spell, on which lowering and semantics agree."""

# In a scope: the modules that lexically enclose it, where `def` puts a method, and the running method.
NESTING = "<nesting>"
DEFINEE = "<definee>"
METHOD = "<method>"
# What a block returns when it leaves by `break`.
BROKEN = "<broken>"
# The parameter that takes the keywords which no other parameter names.
KEYWORDS = "<keywords>"
# What a bare `*` or `...` takes.
REST = "<rest>"

# Members of a nesting: its innermost module, the top level, and the nesting in which a superclass is named.
INNERMOST = "<innermost>"
TOP = "<top>"
OUTER = "<outer>"

# Members of the running method: `super(…)`, and the bare `super` that passes on the method's own arguments.
SUPER = "<super>"
BARE_SUPER = "<bare super>"

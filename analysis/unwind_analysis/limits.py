"""Every limit of the engine. They count bytes and steps, never seconds, so all machines get one result."""

MAX_SOURCE_BYTES = 2_000_000
MAX_DATA_BYTES = 20_000_000
# A script whose lines are longer than this on average is minified.
MINIFIED_LINE_LENGTH = 500
MAX_SYNTAX_DEPTH = 400
MAX_DOCUMENT_DEPTH = 200
# What all the aliases of a YAML file may stand for, together.
MAX_ALIASED_NODES = 1_000_000
MAX_REFERENCE_HOPS = 16

# A step is one statement, call or loop round.
# Going through this many items of a list or a map costs one too.
ITEMS_PER_STEP = 8
BOOT_STEPS = 3_000_000
# For one module, or one call that is known to take part in routing.
WIRING_STEPS = 200_000
# For any other call, with all that it calls.
CALL_STEPS = 20_000
# Such a call also has this much patience with what is not known, and passes on a share of what it has left.
PATIENCE = 100
PATIENCE_FOR_EFFECTS = 20
PATIENCE_SHARE = 0.6
OVERDRAFT = 20
UNKNOWN_BRANCH_COST = 4
UNKNOWN_CALL_COST = 1
MODULE_COST = 4
MAX_CALL_DEPTH = 60
MAX_IMPORT_DEPTH = 100
MAX_RECURSION = 12
MAX_LOOP_ROUNDS = 2_000
MAX_ALTERNATIVES = 12
MAX_TEXT_LENGTH = 10_000
MAX_LIST_LENGTH = 20_000
# How many levels of lists and dictionaries a copy follows.
MAX_COPY_DEPTH = 4
# Python frames that the limits above can need.
PYTHON_RECURSION = 30_000

# How far the sweep looks for the callers of a function that start-up did not reach.
MAX_CALLER_DEPTH = 3
MAX_CALLERS = 8
# Searches through all files whose answers are kept from one boot to the next.
MAX_KEPT_SEARCHES = 400

# The plugins and functions around a config, and the repeats in a row in a pattern that selects paths.
MAX_CONFIG_LAYERS = 60
MAX_PATTERN_REPEATS = 4

# How many folders down the `app` and `lib` folders of a Ruby package are looked for.
MAX_PACKAGE_DEPTH = 5

# How many calls down from a handler or a middleware a request is followed.
MAX_HELPER_DEPTH = 4
# For one handler or middleware. Each call may use half of what its caller has left.
REQUEST_STEPS = 4_000
# Calls that are not given the request share these: a handler's, which may shape the response, and a
# middleware's. Each may use half of what is left, but at least enough for its own statements.
SERVICE_STEPS = 1_200
ASIDE_STEPS = 200
LEAST_CALL_STEPS = 50
# For a call that can read the request from a global. It is halved with each call down.
REACHING_STEPS = 3_000
# The probes that tell which inputs an endpoint can do without share these steps, within these counts.
PROBE_STEPS = 10_000
LEAST_PROBES = 4
MAX_PROBES = 40
# In a project with this many routes, this many that inherit one handler share an evaluation of it.
LEAST_ROUTES_FOR_FAMILIES = 1_000
LEAST_FAMILY_ROUTES = 8
# A helper's call is compared with this many earlier ones, by so many values, and by its steps in such units.
MAX_REHEARSALS = 16
MAX_LIKENESS_VALUES = 400
REHEARSAL_GRAIN = 256
MAX_RETURNS = 64
MAX_SHAPE_DEPTH = 8
MAX_SCHEMA_DEPTH = 40
# Named schemas that lead to one another. Only a generic that keeps growing gets this far.
MAX_DEFINITION_DEPTH = 200
MAX_INPUT_DEPTH = 4
# Type arguments within type arguments.
MAX_GENERIC_DEPTH = 8
# The Go structs without a name in one type, each of which is written out wherever it is used.
MAX_UNNAMED_STRUCTS = 300
# The keys that one Rails `permit` lets through.
MAX_PERMITTED_KEYS = 2_000

MAX_PATH_VARIANTS = 32
MAX_MOUNT_DEPTH = 40
MAX_LINKED_RECORDS = 100_000
# A loop or a mount that has run away is stopped where it is written, however large the project is.
MAX_ROUTES_PER_CALL = 5_000
MAX_MOUNT_REPEATS = 500
# Deeper than this, all the mounts that one call in the source makes count as one.
USUAL_MOUNT_DEPTH = 12
# Calls of one wiring function that lie past the limits on depth.
MAX_TOO_DEEP_CALLS = 500

# With more routes, grades, operations and flows take long, so they wait until they are asked for.
MAX_ROUTES_UNASKED = 100
# How many calls down a flow goes unless it is told otherwise, and the steps for each of its links.
FLOW_DEPTH = 5
FLOW_STEPS = 16_000
# For the calls of a middleware that are not given the request.
FLOW_ASIDE_STEPS = 1_200
# A longer list of constants, such as all currencies, is gone through once and not item by item.
FLOW_LIST_LENGTH = 64
# Where only a handler's steps are wanted, for each link before it.
PASSING_STEPS = 2_000
PASSING_DEPTH = 1
# Once the handlers of a whole project have shown this many steps, the rest are traced as functions are.
MAX_DEEP_HANDLER_STEPS = 8_000
# A function that is traced by itself is followed this far, which is enough to judge what it calls.
OPERATION_DEPTH = 2
# No more functions than this are traced by themselves for one Spec, nor more once they show so many steps.
MAX_OPERATIONS = 1_000
MAX_OPERATION_STEPS = 20_000
# So many steps are followed for an endpoint's contract, on all the ways through it together.
MAX_RESTATED_STEPS = 300

# A contract's clause: its text, its nesting, its size with its predicates written out, and their depth.
MAX_CLAUSE_CHARACTERS = 4_000
MAX_CLAUSE_DEPTH = 40
MAX_CLAUSE_NODES = 5_000
# Z3 overruns its time limit on products of longer numbers.
MAX_CLAUSE_NUMBER = 10**80
MAX_PREDICATE_DEPTH = 12

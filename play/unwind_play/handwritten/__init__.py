"""Fill a hole in a project that no kit made, from its route's address and the way its file reaches the data.

Only a list, a read and a delete follow from an address. What to store needs a decision on each field.
"""

from unwind_analysis.catalog import Catalog
from unwind_play.conventions.refusal import NoConventionError
from unwind_play.handwritten import node, python, rails
from unwind_play.handwritten.plans import plan_for
from unwind_play.holes import Hole
from unwind_play.programs import Code

_WRITERS = (node.write, python.write, rails.write)


def code_for_hole(hole: Hole, catalog: Catalog) -> Code:
    """It raises NoConventionError."""
    plan = plan_for(hole, catalog)
    if code := next(filter(None, (write(plan) for write in _WRITERS)), None):
        return code
    raise NoConventionError(f"no convention is known for {plan.route.framework} with {plan.orm}")

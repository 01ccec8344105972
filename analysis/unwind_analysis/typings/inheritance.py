"""What Python's and TypeScript's classes inherit from."""

from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Class


def owners_of(vm: Machine, cls: Class) -> list[Class]:
    """Return the class and its bases within the project, in lookup order, with their bodies run."""
    owners = [one for one in classes.ancestry(vm, cls) if isinstance(one, Class)]
    for owner in owners:
        classes.prepare(vm, owner)
    return owners

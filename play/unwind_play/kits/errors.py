"""The one error that kits raise."""


class KitError(Exception):
    """The message is whole: it names the kit or its file, and the cause."""

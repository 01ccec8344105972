"""The values of the options that take one of a few words."""

from enum import StrEnum


class DocumentFormat(StrEnum):
    YAML = "yaml"
    JSON = "json"


class GraphFormat(StrEnum):
    MARKDOWN = "markdown"
    MERMAID = "mermaid"


class FlowFormat(StrEnum):
    MARKDOWN = "markdown"
    JSON = "json"
    MERMAID = "mermaid"


class CallsFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    MERMAID = "mermaid"


class GraphKind(StrEnum):
    ENTITIES = "entities"
    LIFECYCLES = "lifecycles"


class Grading(StrEnum):
    SAMPLE = "sample"
    ALL = "all"
    NONE = "none"


class CheckFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    SARIF = "sarif"
    GITHUB = "github"


class DiffFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"


class ReviewFormat(StrEnum):
    TEXT = "text"
    JSON = "json"


class ReviewKind(StrEnum):
    CONFLICT = "conflict"
    DIFFERENCE = "difference"
    WEAK = "weak"


class VerdictChoice(StrEnum):
    KEEP = "keep"
    DROP = "drop"
    FIX = "fix-in-rebuild"

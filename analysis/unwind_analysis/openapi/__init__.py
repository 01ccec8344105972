"""Export a Spec as OpenAPI 3.1."""

from unwind_analysis.openapi.document import to_openapi

__all__ = ["to_openapi"]

"""Surfaces whose inside Unwind does not read: other protocols, and routers of frameworks that have no model.

They are found by their constructs in the text, and listed so that nobody takes the endpoints for the whole.
"""

from unwind_analysis.opaque.search import OpaqueIndex

__all__ = ["OpaqueIndex"]

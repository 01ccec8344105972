"""The only code that reads a project's files.

A `Workspace` is the folder as the user sees it: what is on disk, less what is ignored, with unsaved buffers
on top. Paths are relative to its root and use forward slashes.
"""

from unwind_analysis.workspace.files import Workspace

__all__ = ["Workspace"]

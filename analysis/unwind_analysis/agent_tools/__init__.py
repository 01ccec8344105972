"""Endpoints as MCP tool definitions. An agent trusts a definition, so a doubtful endpoint gets none."""

from unwind_analysis.agent_tools.export import export_tools

__all__ = ["export_tools"]

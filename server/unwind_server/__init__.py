"""The adapters over the engine: the command line, the language server and the MCP server."""

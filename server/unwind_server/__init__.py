"""The adapters over the engine: the command line and the language server."""

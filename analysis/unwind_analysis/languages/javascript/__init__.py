"""JavaScript and TypeScript, as CommonJS or ES modules."""

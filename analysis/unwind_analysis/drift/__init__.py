"""Compare the code with the OpenAPI documents that describe it. Existence always comes from the code."""

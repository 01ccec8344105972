"""The routes under `/api`. They are public: docs/server.md describes them."""

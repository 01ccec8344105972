"""Hono: its context, its validators, and the routes that @hono/zod-openapi declares."""

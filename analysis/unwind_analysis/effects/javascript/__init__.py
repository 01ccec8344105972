"""The effects of JavaScript's and TypeScript's libraries."""

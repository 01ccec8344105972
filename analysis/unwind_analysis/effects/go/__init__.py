"""The effects of Go and its libraries."""

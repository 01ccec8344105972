"""The bodies of `unwind slices`, and of `--slice` on other commands."""

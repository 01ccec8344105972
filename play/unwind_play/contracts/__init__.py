"""Build a Spec's contracts. `docs/generating-from-contracts.md` is the manual.

`endpoints` gives each operation an endpoint, and `bindings` says where its parts are on the wire. Only a Spec
that has contracts imports this package.
"""

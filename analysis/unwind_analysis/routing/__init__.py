"""The routing tree that all frameworks share.

Framework models append `route`, `mount` and `use` records to routers, in the order that start-up makes them.
The linker walks the tree from each application and turns the records into full paths and middleware chains.
"""

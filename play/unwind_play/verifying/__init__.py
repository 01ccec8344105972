"""Rate a rebuild: rescan the target, and compare each node of the design with what is found there.

Only the rescan finds a node. An `@unwind-id` marker says which of the things found is meant, and no more.
The promise is the design and not the bare Spec, so that what a kit must add or settle is no difference.
"""

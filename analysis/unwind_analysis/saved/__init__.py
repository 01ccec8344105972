"""The saved Spec: what a scan once found, and what people have added to it."""

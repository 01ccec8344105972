"""A target: the folder that a service is generated into, again and again, without losing anyone's work.

A run drafts every file, finds what people have written, plans the changes, and only then writes. It first
stores each body that is about to leave its file, and a state that accepts both the old and the new version
of each file, so that a run can stop after any write.
"""

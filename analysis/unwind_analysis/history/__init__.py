"""What changed in an API since a git revision.

The revision's files are put into a scratch folder and scanned. The folder is then brought to the work tree's
state, so that the second scan repeats only what the changes touch, and the first Spec is compared with it as
a saved one would be.
"""

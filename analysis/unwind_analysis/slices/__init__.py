"""Cut a Spec into slices that people can work on apart, and put their work together again.

The Spec's endpoints, entities and operations are the *ids*. A slice's members, seams and state are computed
from the Spec and the slices' files alone, so a server that has no source gives the same answers as the CLI.
Only a proposal reads the project, for its imports.
"""

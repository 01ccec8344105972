"""List what a file defines, and run any of it on its own.

A function is rebuilt from its site alone: the scopes around it are sketched from their assignments, its
object is made as a container would make it, and its parameters are unknown values of their declared types. It
then runs as the handler of a stand-in route, so that the models of flows apply to it unchanged.
"""

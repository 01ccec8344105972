"""Fill holes: by convention where one fits, and otherwise by the model that the user has set.

A fill is tried on a draft of the project, and reaches the user's files only once it has passed.
"""

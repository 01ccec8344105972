"""The engine: it reads a workspace and recovers its Spec. `project.Project` is the way in."""

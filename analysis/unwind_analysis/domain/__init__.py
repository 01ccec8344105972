"""What follows from the entities as a whole: plain tables and classes, lifecycles and components."""

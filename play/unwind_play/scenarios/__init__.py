"""A folder of scenarios: reading and writing it, and making scenarios from other things."""

"""GORM 1 and 2."""

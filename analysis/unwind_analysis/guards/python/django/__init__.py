"""What guards a view of Django or of REST framework."""

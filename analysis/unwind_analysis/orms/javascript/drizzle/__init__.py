"""Drizzle: its tables and relations in every dialect, and the rows that its queries give."""

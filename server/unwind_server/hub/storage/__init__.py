"""The data folder: a bare git repository for each project, and one SQLite database."""

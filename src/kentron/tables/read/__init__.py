"""Finds the table in a file, and what each of its columns holds."""

"""Reads the files that users bring, and hands them back with their clusters."""

"""Hands a table back with the cluster of each row."""

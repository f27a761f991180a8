"""Reduces a picture to a few colours."""

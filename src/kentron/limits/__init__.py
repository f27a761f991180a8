"""Assigns rows at the least cost that keeps every cluster within limits on its size."""

"""Ways to improve a set of centres."""

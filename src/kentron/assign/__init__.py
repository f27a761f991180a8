"""Finds each row's nearest centre: score cheaply, bound the error, recheck the close calls."""

"""Where the data lives, the checks on it, and the float64 arithmetic that reads it."""

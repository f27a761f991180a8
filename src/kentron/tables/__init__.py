"""From the tables that users bring to segments: read, prepare, describe, write."""

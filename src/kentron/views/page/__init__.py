"""The content of each part of the report, ready for the templates."""

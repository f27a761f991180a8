"""Rows that come to hand a part at a time: from files, or on the workers of a Dask cluster."""

"""Play chunks on a Dask cluster."""

"""Many files, over an Executor of local processes or a Dask cluster."""

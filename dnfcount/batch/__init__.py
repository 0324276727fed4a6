"""Many formulas, counted on local processes or a Dask cluster, and the files that keep results.

`run` turns paths into rows. It cuts the work into `tasks`, which `ordering` feeds to `processes`
or a `cluster`. `store` keeps the rows, and knows which of them a resumed run need not count again.
"""

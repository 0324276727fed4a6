"""The cost model: what each kind of step counts for, and the budgets that `auto` works within.

Work is counted in *steps* of about a nanosecond, by the code that does it. A decision made from
steps, unlike one made from a clock, is the same on every run and on any number of cores.
`python -m benchmarks costs` shows how near a step is to a nanosecond.
"""

# Sampling. A row is one bit for each of a block's 512 samples.
SCANNED_LITERAL = 2
RANDOM_ROW = 5
DRAWN_CLAUSE = 30

# Sharing out work.
THREAD_TASK = 8_000_000
CLUSTER_TASK = 500_000_000

# Exact arithmetic.
WEIGHT_FRACTION = 6000

# What `auto` spends on an exact count.
FIRST_EXACT_ATTEMPT = 9e6
FIRST_EXACT_ATTEMPT_FOR_COMPLEMENT = 400e6
LONGEST_PRODUCT = 100e6
LONGEST_EXACT_ATTEMPT = 10e9
EXACT_SHARE = 0.08  # of the sampling work, which has every core where the exact attempt has one
EXACT_MEGABYTES = 400

# Past these, sampling is refused. A complement may be empty, and then no run would end.
HOPELESS = 1e14
HOPELESS_FOR_COMPLEMENT = 1e12

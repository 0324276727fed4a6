"""The cost model: what each kind of step counts for, and the budgets that `auto` works within.

Work is counted in *steps* of about a nanosecond, by the code that does it. A decision made from
steps, unlike one made from a clock, is the same on every run and on any number of cores.
`python -m benchmarks costs` shows how near a step is to a nanosecond.
"""

# Preparing.
COPIED_LITERAL = 80  # to copy out the core, find its components and take a first step
INDEXED_LITERAL = 5  # to list the clauses that each literal is in
ORDERED_LITERAL = 10  # for one greedy variable order
ZDD_LITERAL = 10
ZDD_NODE = 60
ZDD_START = 100_000
SIFTED_SWAP = 50
SIFTED_STATE = 20

# Sampling. A row is one bit for each of a block's 512 samples.
SCANNED_LITERAL = 2
SCANNED_NODE = 3
RANDOM_ROW = 5
RARE_EVENT = 20
DRAWN_CLAUSE = 30
URN_MOVE = 3  # of a lane that draws its clause from the ZDD
SUMMED_NODE = 1.5
TRACED_NODE = 8
COUNTED_ROW = 20

# Sharing out work.
THREAD_TASK = 8_000_000
CLUSTER_TASK = 500_000_000

# The search. A cell is a literal or a clause.
SEARCH_STEP = 150
COUNTED_CELL = 4
CONDITIONED_CELL = 3
COMPARED_CLAUSE = 3
SPLIT_CELL = 8
FACTORED_CELL = 8
PLANNED_CELL = 200  # a first guess at finding an elimination order
TRUTH_TABLE = 1000
LEAF = 3000

# Variable elimination.
GRAPH_WORD = 3
UNCACHED_GRAPH_WORD = 25  # in a graph that is too large for the processor's cache
RATED_VARIABLE = 40
BUCKET = 150
FRESH_BYTE = 0.6
WORD_CELL = 0.5
NODE_CELL = 12
LONG_CELL = 3
LIMB_PRODUCT = 0.8

# Decision diagrams and circuits.
BDD_OPERATION = 25
EXACT_NODE = 500  # and a step for every 16 bits of its numbers
DECIMAL_NODE = 700
DOUBLE_NODE = 4

# How the exact techniques share their time.
TURN = 2_000_000
SEARCH_HEAD_START = 300_000
SEARCH_HEAD_START_PER_CELL = 200
LONGEST_HEAD_START = 300e6
TURNS_START = 1_000_000
LEAF_WORK = 100_000  # the search counts a part in tables if that is no more, or little beside
LEAF_WORK_PER_PLAN = 6  # the work of planning it,
LARGEST_LEAF = 20_000_000  # but never past this
ORDERING_SHARE = 0.1  # of an elimination's work, for finding a better order
RIVALS_SHARE = 0.1  # of an elimination's work, for each other technique to try first
HANDICAP = 8  # how many times its work counts, for a technique that seldom wins on such a formula

# What `exact` spends on certain bounds.
EXACT_BEFORE_BOUNDS = 300e6
BOUNDS_SHARE = 0.2  # of the exact work
BOUNDS_SHARE_WITH_TIMEOUT = 1.0
BOUNDS_AFTER_GIVING_UP = 2e9
BOUNDS_PATIENCE = 50e6  # with one head, at first
BOUNDED_LITERAL = 50

# What `auto` spends on an exact count.
FIRST_EXACT_ATTEMPT = 4.5e6
FIRST_EXACT_ATTEMPT_FOR_COMPLEMENT = 400e6
LONGEST_EXACT_ATTEMPT = 10e9
EXACT_SHARE = 0.08  # of the sampling work, which has every core where the exact attempt has one
SMALL_ZDD = 8000  # nodes
EXACT_SHARE_IF_SMALL_ZDD = 0.5
EXACT_IF_SMALL_ZDD = 1e9
QUICK_HEADS = 15e6
EXACT_MEGABYTES = 400

# Scanning a ZDD, and growing a head. Shares are of the sampling work that is forecast to be left.
IMPROVABLE = 20e6  # the least sampling that is worth a look
ZDD_SHARE = 1 / 25
ZDD_SHARE_IF_UNEVEN = 1 / 3  # where a few clauses have most of the weight, as in real lists
HEAD_SHARE = 0.3  # of the work that the larger head is forecast to save
HEAD_START = 2_000_000
HEAD_CLAUSE = 20  # for each of the formula's, to set up the next sampler
QUICK_HEAD = 3_000_000  # a head that took less is followed by one four times its size
HEAD_BLOW_UP = 8  # times the last head's work, past which a head is dropped

# Importance.
EXACT_IMPORTANCE = 150e6
EXACT_IMPORTANCE_IF_DENSE = 800e6
EXACT_IMPORTANCE_SHARE_IF_FEW = 0.4  # of the sampling, where there are few clauses
HEAD_FOR_IMPORTANCE = 500e6
PIVOT_ROUND = 30e6
LOCAL_BOUNDS_SHARE = 0.1  # of the sampling, for each of the two
WEIGHED_LITERAL = 25
NEIGHBOUR = 10

# Past these, sampling is refused. A complement may be empty, and then no run would end.
HOPEFUL = 2e9  # but only after this much work, while the forecast may still fall
HOPELESS = 1e14
HOPELESS_FOR_COMPLEMENT = 1e12

# Sweeps.
SWEEP_COMPILING = 300e6  # for the whole formula, before a head is tried,
SWEEP_COMPILING_PER_ROOT = 15e6  # and this times the square root of the number of scenarios
SWEEP_HEAD_SHARE = 0.25  # of the sampling that is forecast, for larger heads
SWEEP_HEADS = 30e9  # the most for all of them
SWEEP_PATIENCE = 1e9  # with a head that takes far longer than the last
SWEEP_BATCH = 100e6  # for the scenarios that are in hand at once
SWEEP_PILOT = 10e6  # for the samples that forecast the work with one head
SWEPT_NODE = 1  # for each of many vectors side by side
UNCACHED_SWEPT_NODE = 6  # in a head whose values need fresh memory for every few vectors
CACHED_SWEPT_NODES = 250_000
SWEEP_REQUEST = 20_000  # to turn a sampler to another scenario

"""The sizes past which a request is refused at once. docs/reference.md lists them."""

RANKED_ROWS = 10**9
"""Rows ranked in memory: a row number and part of its score must share one 64-bit key."""

TOTAL_COUNT = 10**15
"""The sum of `counts`, so that every running total is an exact float."""

EXACT_TEST_STEPS = 10**10
"""Additions in an exact Mann-Whitney test, a few seconds of work."""

EXACT_TEST_CELLS = 5 * 10**7
"""Cells of that test's table."""

RESAMPLES = 10**6
"""Bootstrap resamples."""

COMPARED = 1_000
"""Results in one `compare_many`, and scores in one `evaluate`."""

TABLE_GROUPS = 10**6
"""Groups in one `evaluate`."""

BREAKDOWN_GROUPS = 1_000
"""Groups in `auc_breakdown`, whose result has a cell for every two."""

SCREEN_CELLS = 2 * 10**8
"""Groups times columns in one `screen`, whose result takes about 40 bytes for each."""

CLASSES = 5_000
"""Classes in `multiclass_auc`."""

COVARIATES = 200
"""Terms in the regression of `adjusted_auc`."""

TIMES = 10_000
"""Evaluation times of one `dynamic_auc`."""

POPULATION_POINTS = 10**7
"""Values of a discrete distribution that `population_auc` sums over."""

DENSE_CELLS = 5 * 10**7
"""Cells of a sparse matrix that a function other than `screen` makes dense."""

HEADER_ROWS = 200
"""How far down a file its header is looked for."""

LEAST_MEMORY = 500 * 10**6
"""The lowest cap on the process, most of which the libraries take."""

"""How large a kernel may be, so that a runaway one is refused and not waited for."""

MOST_OPS = 100_000  # made while one kernel is read
MOST_ITERATIONS = 200_000  # of all its compile-time loops together
MOST_LOOPS = 10  # nested at run time: a body that carries state is read twice for each around it
MOST_REGIONS = 48  # run-time loops and branches, nested

"""The I/O of the Python clients, which the ranks of a benchmark job run."""

"""`sluice bench`: compares Sluice with other MPI-IO implementations, using the programs in tools/bench."""

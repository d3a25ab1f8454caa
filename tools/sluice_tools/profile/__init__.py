"""`sluice profile`: shows what a program's MPI-IO does, from the records that its ranks write."""

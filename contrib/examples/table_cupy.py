"""Each rank writes one column of a table from GPU memory, and reads the whole table back to it.

sluice run mpirun -np 4 python3 table_cupy.py table.dat
"""

import sys

import cupy
from mpi4py import MPI

ROWS = 1000
world = MPI.COMM_WORLD
table = cupy.arange(ROWS * world.size, dtype=float).reshape(ROWS, world.size)

column_type = MPI.DOUBLE.Create_subarray(table.shape, (ROWS, 1), (0, world.rank)).Commit()
file = MPI.File.Open(world, sys.argv[1], MPI.MODE_CREATE | MPI.MODE_WRONLY)
file.Set_view(0, MPI.DOUBLE, column_type)
file.Write_all([table, 1, column_type])
file.Close()
column_type.Free()

actual = cupy.zeros_like(table)
file = MPI.File.Open(world, sys.argv[1])
file.Iread_at(0, actual).Wait()
file.Close()
assert (actual == table).all()

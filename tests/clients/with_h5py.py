"""Usage: with_h5py.py FILE. Writes by columns through MPI-IO, and reads back with and without."""

import os
import sys

import h5py
import numpy
from mpi4py import MPI

SIDE = 240

world = MPI.COMM_WORLD
path = sys.argv[1]
grid = numpy.arange(SIDE * SIDE, dtype="i4").reshape(SIDE, SIDE)
share = slice(SIDE * world.rank // world.size, SIDE * (world.rank + 1) // world.size)

with h5py.File(path, "w", driver="mpio", comm=world) as file:
    independent = file.create_dataset("independent", grid.shape, grid.dtype)
    independent[:, share] = grid[:, share]
    collective = file.create_dataset("collective", grid.shape, grid.dtype, chunks=(50, 50))
    with collective.collective:
        collective[:, share] = -grid[:, share]


def check(name, **options):
    with h5py.File(name, "r", **options) as file:
        assert (file["independent"][share] == grid[share]).all()
        assert (file["collective"][share] == -grid[share]).all()


check(path, driver="mpio", comm=world)
with open(path.removeprefix("mem:"), "rb") as stream:
    os.posix_fadvise(stream.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)  # pages may be stale
    check(stream.name)

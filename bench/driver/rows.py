"""Fills a matrix through h5py, a band of columns for each rank. HDF5 makes a call for each row.

Usage: rows.py [pause=yes] STEP. It works in the current folder, and pauses as the workload does.
"""

import sys

import h5py
import numpy
from mpi4py import MPI

SIDE = 1024


def pause() -> None:
    world = MPI.COMM_WORLD
    world.Barrier()
    if "pause=yes" in sys.argv and world.rank == 0:
        print("paused", flush=True)
        sys.stdin.readline()
    world.Barrier()


def main(step: str) -> None:
    world, name = MPI.COMM_WORLD, "data"
    width = SIDE // world.size
    band = numpy.s_[:, world.rank * width : (world.rank + 1) * width]
    values = numpy.arange(SIDE * SIDE, dtype="f8").reshape(SIDE, SIDE)
    own = values[band].copy()
    pause()
    start = MPI.Wtime()
    with h5py.File(name, "w", driver="mpio", comm=world) as file:
        file.create_dataset("matrix", values.shape, values.dtype)[band] = own
    seconds = world.allreduce(MPI.Wtime() - start, MPI.MAX)
    if world.rank == 0:
        print("timed", step, seconds, 0)
    pause()
    with h5py.File(name, "r") as file:
        if not numpy.array_equal(file["matrix"], values):
            sys.exit("wrong values")


if __name__ == "__main__":
    main(sys.argv[-1])

"""Fills a matrix through h5py, a band of columns for each rank. HDF5 makes a call for each row."""

import sys

import h5py
import numpy
from mpi4py import MPI

SIDE = 1024


def main(name: str) -> None:
    world = MPI.COMM_WORLD
    width = SIDE // world.size
    band = numpy.s_[:, world.rank * width : (world.rank + 1) * width]
    values = numpy.arange(SIDE * SIDE, dtype="f8").reshape(SIDE, SIDE)
    own = values[band].copy()
    world.Barrier()
    start = MPI.Wtime()
    with h5py.File(name, "w", driver="mpio", comm=world) as file:
        file.create_dataset("matrix", values.shape, values.dtype)[band] = own
    seconds = world.allreduce(MPI.Wtime() - start, MPI.MAX)
    with h5py.File(name, "r") as file:
        if not numpy.array_equal(file["matrix"], values):
            sys.exit("wrong values")
    if world.rank == 0:
        print("timed rows", seconds, 0)


if __name__ == "__main__":
    main(sys.argv[1])

"""Usage: with_mpi4py.py FILE. Python loads its MPI long after the program has started."""

import os
import sys
from array import array

from mpi4py import MPI

COUNT = 50_000

world = MPI.COMM_WORLD
path = sys.argv[1]

try:
    MPI.File.Open(world, path, MPI.MODE_RDONLY)
except MPI.Exception as error:
    assert error.Get_error_class() == MPI.ERR_NO_SUCH_FILE, error
else:
    sys.exit("opened a file that does not exist")

file = MPI.File.Open(world, path, MPI.MODE_CREATE | MPI.MODE_RDWR)
assert file.Get_info().Get("weir_method")
in_turn = MPI.INT.Create_resized(0, world.size * MPI.INT.size).Commit()
file.Set_view(world.rank * MPI.INT.size, MPI.INT, in_turn)
mine = array("i", range(world.rank, COUNT * world.size, world.size))
file.Write_all(mine)

again = array("i", [0]) * COUNT
status = MPI.Status()
file.Iread_at(0, again).Wait(status)
assert status.Get_count(MPI.INT) == COUNT
assert again == mine
file.Close()

world.Barrier()
with open(path.removeprefix("mem:"), "rb") as stream:
    os.posix_fadvise(stream.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)  # pages may be stale
    assert array("i", stream.read()) == array("i", range(COUNT * world.size))

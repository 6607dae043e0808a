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

# Only the send can bring these into the file in time: a wait does not flush.
info = MPI.Info.Create()
info.Set("weir_buffer", "on")
notes = MPI.File.Open(world, path + ".notes", MPI.MODE_CREATE | MPI.MODE_RDWR, info)
note, nothing = array("i", [0]), bytearray()
if world.rank == 0:
    reply = world.Irecv(nothing, world.size - 1)
    for i in range(1, 21):
        notes.Write_at(4 * i, array("i", [i]))
    world.Send(nothing, world.size - 1)
    reply.Wait()
elif world.rank == world.size - 1:
    world.Recv(nothing, 0)
    notes.Read_at(4 * 20, note)
    assert note[0] == 20
    world.Send(nothing, 0)
notes.Close()

world.Barrier()
with open(path.removeprefix("mem:"), "rb") as stream:
    os.posix_fadvise(stream.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)  # pages may be stale
    assert array("i", stream.read()) == array("i", range(COUNT * world.size))

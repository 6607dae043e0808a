/* Buffers that may lie in a GPU's memory, which only the MPI can reach. */
#ifndef WEIR_MPIIO_TYPES_DEVICE_H
#define WEIR_MPIIO_TYPES_DEVICE_H

#include <mpi.h>

#include "access/layout/pack.h"

/* Like selection_pack, but through MPI_Pack and MPI_Unpack. At most 1 GiB. */
int device_pack(MPI_Comm comm, const struct selection *memory, char *packed, enum pack_way way,
                struct weir_error *err);

#endif

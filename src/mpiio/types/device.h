/* Buffers that may lie in a GPU's memory, which only the MPI can reach. */
#ifndef WEIR_MPIIO_TYPES_DEVICE_H
#define WEIR_MPIIO_TYPES_DEVICE_H

#include "access/layout/pack.h"

bool device_aware_mpi(void);

/* Like selection_pack, but through MPI_Pack and MPI_Unpack. At most 1 GiB. */
int device_pack(const struct selection *memory, char *packed, enum pack_way way,
                struct weir_error *err);

#endif

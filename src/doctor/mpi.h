/* The MPIs of this machine, and whether the install has a library for each. */
#ifndef WEIR_DOCTOR_MPI_H
#define WEIR_DOCTOR_MPI_H

#include "doctor/findings.h"

/* Adds a finding for each ABI, named as in abi_names. */
void mpi_examine(const char *prefix, finding_list *findings);

#endif

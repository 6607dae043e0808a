/* The kernel's features that Weir uses, as far as this user may. */
#ifndef WEIR_DOCTOR_KERNEL_H
#define WEIR_DOCTOR_KERNEL_H

#include "doctor/findings.h"

#define KERNEL_IO_URING "io_uring"
#define KERNEL_FUSE "fuse"

void kernel_examine(finding_list *findings);

#endif

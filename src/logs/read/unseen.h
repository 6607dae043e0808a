/* Darshan's POSIX module sees nothing of mapped files or of io_uring. Where it missed bytes that
 * went through MPI-IO, that module's own figures stand in. */
#ifndef WEIR_LOGS_READ_UNSEEN_H
#define WEIR_LOGS_READ_UNSEEN_H

#include "logs/read/digest.h"

/* After digest_finish. */
void unseen_add(struct digest *digest);

#endif

/* The last steps of a close, which the flusher takes in the background. */
#ifndef WEIR_MEM_CLIENT_CLOSE_H
#define WEIR_MEM_CLIENT_CLOSE_H

#include "mem/client/file.h"

/* Writes the file back, ends its part in the session, and frees it. */
void close_in_background(struct mem_file *file);

#endif

/* The data path: cutting a transfer at fragments, and taking each part to its owner. */
#ifndef WEIR_MEM_CLIENT_TRANSFER_H
#define WEIR_MEM_CLIENT_TRANSFER_H

#include "mem/client/file.h"

/* As mem_transfer. -EAGAIN if a write needs room that only a spill can make. */
int transfer_run(struct mem_file *file, const struct transfer *transfer, bool passing,
                 int64_t *done_bytes, struct weir_error *err);

/* Keeps nothing that has to be loaded. */
int transfer_read_passing(struct mem_file *file, void *bytes, int64_t size, int64_t offset,
                          int64_t *done_bytes, struct weir_error *err);

#endif

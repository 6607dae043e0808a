/* Making PATH the file that the nodes hold. */
#ifndef WEIR_MEM_CLIENT_WRITEBACK_H
#define WEIR_MEM_CLIENT_WRITEBACK_H

#include "mem/client/file.h"

/* One at a time for a file, and not beside a change of size. Writes may go on: they belong to the
 * next round. After a failure PATH and the fragments are as before. */
int writeback_run(struct mem_file *file, struct weir_error *err);

/* One node's part in it. */
int writeback_stretches(struct mem_file *file, uint32_t round, const struct stretch *stretches,
                        int64_t count, struct weir_error *err);

#endif

/* Bringing PATH up to date, in place. The caller has the file's latch, or its session is closed. */
#ifndef WEIR_MEM_CLIENT_WRITEBACK_H
#define WEIR_MEM_CLIENT_WRITEBACK_H

#include "mem/client/file.h"
#include "mem/client/global_state.h"

/* Writes may go on meanwhile: they belong to the next round. After a failure the fragments are as
 * before, and PATH has its partial flag if it has been changed. */
int writeback_run(struct mem_file *file, struct weir_error *err);

/* Only seals the file, for a write-back that comes later or never. Release `global` whatever the
 * result. */
int writeback_seal(struct mem_file *file, struct global_state *global, struct weir_error *err);

/* Makes PATH ready for fragments that are evicted while they are dirty. */
int writeback_allow_spills(struct mem_file *file, struct weir_error *err);

/* For a file that nobody writes: forgets its fragments if PATH has changed. */
int writeback_refresh(struct mem_file *file, struct weir_error *err);

/* One node's part in a write-back. */
int writeback_fragments(struct mem_file *file, const struct holding *holdings, int64_t count,
                        int64_t block_fragments, struct weir_error *err);

#endif

/* Looking at a file, and at Weir's calls on it, in ways that Weir does not see. */
#ifndef WEIR_TESTS_MPIIO_BUFFER_UNWATCHED_H
#define WEIR_TESTS_MPIIO_BUFFER_UNWATCHED_H

#include <stdatomic.h>

#include "harness/harness.h"

#define CLUSTER "weir_fs=network weir_ranks_per_node=1"

enum {
    RECORD_BYTES = 100,
    RECORDS = 3000 /* a burst anywhere */
};

/* Of this process. While `writes_stall` is set, each pwrite waits. */
extern atomic_llong pwrites, preads, pread_bytes;
extern atomic_bool writes_stall;

int64_t unwatched_size(const struct test *test);

/* False if the file does not reach the size within 10 s. */
bool unwatched_await_size(const struct test *test, int64_t size_bytes);

/* Records `first`, `first + step` and so on below `end`, of the file that bytes_pattern(.., 1)
 * gives. The second checks them. Both return the first error. */
int write_records(MPI_File file, int first, int step, int end);
int read_records(MPI_File file, int first, int step, int end);
const uint8_t *records_image(void);

/* Of all writes from now on, by RLIMIT_FSIZE; -1 lifts it. */
void limit_file_size(int64_t size_bytes);

#endif

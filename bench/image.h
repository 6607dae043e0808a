/* A file's whole content, held in memory. Files are set up and judged through plain system calls,
 * never through the code being measured. Any failure stops the program. */
#ifndef BENCH_IMAGE_H
#define BENCH_IMAGE_H

#include <stdint.h>

/* The same pseudo-random bytes on every rank. None is zero, so a hole never passes for data. */
char *image_create(int64_t size_bytes);

/* Replaces the file. With `durable`, a later sync has none of these bytes left to write. */
void image_store(const char *image, int64_t size_bytes, const char *path, int durable);

/* Rewrites the first byte, durably, and returns the descriptor for the caller to close. */
int image_open_as_writer(const char *image, const char *path);

/* Drops a durable file from the page cache; skips the measurement where that has no effect. */
void image_evict(const char *path, int64_t size_bytes);

/* A zero in the image stands for a byte that was never written, and may be anything. So may
 * the file's header. */
void image_verify_file(const char *image, int64_t size_bytes, const char *path,
                       int64_t header_bytes);
void image_verify_buffer(const char *expected, const char *buffer, int64_t size_bytes);

#endif

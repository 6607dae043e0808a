/* Read and write many pieces of a file in one call. Needs no MPI.
 *
 * A layout names a sequence of bytes, in a file or in a buffer. A transfer pairs the n-th byte of
 * one layout with the n-th byte of the other. Functions return 0 or a negative errno.
 * Layouts are immutable. Layouts and files may be shared between threads.
 */
#ifndef WEIR_ACCESS_H
#define WEIR_ACCESS_H

#include <stddef.h>
#include <stdint.h>

#include <weir/error.h>

#ifdef __cplusplus
extern "C" {
#endif

struct weir_layout;
struct weir_file;

struct weir_loop {
    int64_t count;
    int64_t stride_bytes;
};

struct weir_piece {
    int64_t offset;
    int64_t size_bytes;
};

/* The piece `first`, repeated by up to 32 nested loops, outermost first.
 * Its memory does not depend on the counts. */
int weir_layout_strided(struct weir_piece first, const struct weir_loop *loops, size_t loop_count,
                        struct weir_layout **out, struct weir_error *err);

/* The pieces in the order given, which may be any; ascending offsets are fastest. */
int weir_layout_listed(const struct weir_piece *pieces, size_t piece_count,
                       struct weir_layout **out, struct weir_error *err);

int64_t weir_layout_size_bytes(const struct weir_layout *layout);

/* Accepts NULL. */
void weir_layout_destroy(struct weir_layout *layout);

enum weir_method {
    WEIR_METHOD_AUTO,   /* chosen for each request */
    WEIR_METHOD_PLAIN,  /* one pread or pwrite for each piece */
    WEIR_METHOD_SIEVE,  /* whole windows through a buffer, holes included */
    WEIR_METHOD_MAP,    /* loads and stores through a mapping */
    WEIR_METHOD_DIRECT, /* O_DIRECT, in deep batches */
};

const char *weir_method_name(enum weir_method method);

/* `flags` are those of open(2), without O_APPEND and O_DIRECT; a new file gets mode 0666 less the
 * umask. Where `method` is unsafe or unavailable, plain calls serve and the outcome says why. */
int weir_file_open(const char *path, int flags, enum weir_method method, struct weir_file **out,
                   struct weir_error *err);

struct weir_outcome {
    int64_t done_bytes;      /* short only if a read met the end of the file */
    enum weir_method method; /* the one taken */
    const char *why;         /* a static string */
};

/* `in_buffer` is relative to `buffer` and as large as `in_file`; NULL means packed bytes.
 * A read stops at the first byte past the end of the file and leaves the rest of the buffer alone.
 * A write changes no byte outside `in_file`; where pieces of that overlap, any of them may win.
 * `outcome` may be NULL. */
int weir_file_read(struct weir_file *file, const struct weir_layout *in_file, void *buffer,
                   const struct weir_layout *in_buffer, struct weir_outcome *outcome,
                   struct weir_error *err);
int weir_file_write(struct weir_file *file, const struct weir_layout *in_file, const void *buffer,
                    const struct weir_layout *in_buffer, struct weir_outcome *outcome,
                    struct weir_error *err);

/* Returns once all earlier writes have reached the device. */
int weir_file_sync(struct weir_file *file, struct weir_error *err);

/* Frees the file even when it fails. Does not sync. Accepts NULL. */
int weir_file_close(struct weir_file *file, struct weir_error *err);

#ifdef __cplusplus
}
#endif

#endif

/* Weir's own MPI and POSIX calls must not flush the buffers while it works on them. No call of its
 * own threads does. */
#ifndef WEIR_COMMON_UNWATCHED_H
#define WEIR_COMMON_UNWATCHED_H

extern _Thread_local int unwatched_depth __attribute__((tls_model("initial-exec")));

static inline void unwatched_end(const int *unused)
{
    (void)unused;
    unwatched_depth--;
}

/* From here to the end of the block. */
#define UNWATCHED                                                                                  \
    const int unwatched __attribute__((cleanup(unwatched_end), unused)) = unwatched_depth++

#endif

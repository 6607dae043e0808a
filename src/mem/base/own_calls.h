/* Weir's own calls on a backing file must not wait for its write-back, as the program's do. */
#ifndef WEIR_MEM_BASE_OWN_CALLS_H
#define WEIR_MEM_BASE_OWN_CALLS_H

extern _Thread_local int own_calls_depth __attribute__((tls_model("initial-exec")));

static inline void own_calls_end(const int *unused)
{
    (void)unused;
    own_calls_depth--;
}

/* From here to the end of the block, this thread's POSIX calls are Weir's own. */
#define OWN_CALLS                                                                                  \
    const int own_calls __attribute__((cleanup(own_calls_end), unused)) = own_calls_depth++

#endif

/* Large work buffers, kept between uses: faulting a fresh one in costs more than filling it. */
#ifndef WEIR_COMMON_SCRATCH_H
#define WEIR_COMMON_SCRATCH_H

#include <stdint.h>

/* Page-aligned, with any content. NULL if memory is short. Thread-safe. */
void *weir_scratch_take(int64_t size_bytes);

/* With the size that it was taken with. Accepts NULL. */
void weir_scratch_return(void *buffer, int64_t size_bytes);

#endif

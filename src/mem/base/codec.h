/* Checksums and parity: through ISA-L where the build found it, with the same results without. */
#ifndef WEIR_MEM_BASE_CODEC_H
#define WEIR_MEM_BASE_CODEC_H

#include <stdint.h>

/* CRC-32C. `sum` is that of the bytes before; 0 for none. `size` is below 2 GiB. */
uint32_t codec_sum(uint32_t sum, const void *bytes, int64_t size);

/* The last of `count` >= 3 buffers becomes the XOR of the others. They and `size` are aligned to
 * 64 bytes. */
void codec_xor(char **buffers, int count, int64_t size);

#endif

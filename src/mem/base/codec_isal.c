#include <isa-l/crc.h>
#include <isa-l/raid.h>

#include "mem/base/codec.h"

uint32_t codec_sum(uint32_t sum, const void *bytes, int64_t size)
{
    return ~crc32_iscsi((unsigned char *)bytes, (int)size, ~sum);
}

void codec_xor(char **buffers, int count, int64_t size)
{
    xor_gen(count, (int)size, (void **)buffers);
}

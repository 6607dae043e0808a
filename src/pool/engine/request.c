#include "pool/engine/request.h"

#include <isa-l/crc64.h>
#include <string.h>

#include "common/hash.h"
#include "pool/engine/core/format.h"

/* It covers whose block this is, so a stale address gives an error and never a neighbour's bytes.
 */
static uint64_t salt_of(const struct request *request, int64_t index)
{
    return (uint64_t)request->volume_id << 32 | (uint64_t)(request->block + index);
}

/* A CRC cannot tell apart the versions of data that ends in its own CRC of the same kind, as the
 * metadata of ext4 does with CRC-32C. No format is known to store this one. */
static uint32_t sum_of(const struct request *request, int64_t index)
{
    const unsigned char *bytes = (unsigned char *)request->bytes + index * BLOCK_BYTES;

    return (uint32_t)weir_mix(crc64_jones_norm(salt_of(request, index), bytes, BLOCK_BYTES));
}

static uint32_t version_1_sum_of(const struct request *request, int64_t index)
{
    return format_sum(salt_of(request, index), request->bytes + index * BLOCK_BYTES, BLOCK_BYTES);
}

void request_seal(struct request *request, uint32_t volume_id)
{
    request->volume_id = volume_id;
    for (int64_t i = 0; i < request->blocks; i++)
        request->sums[i] = sum_of(request, i);
}

bool request_block_is_sound(const struct request *request, int64_t index)
{
    return request->sums[index] == ENTRY_NONE ||
           entry_sum(request->sums[index]) == sum_of(request, index) ||
           entry_sum(request->sums[index]) == version_1_sum_of(request, index);
}

int64_t request_verify(struct request *request)
{
    for (int64_t i = 0; i < request->blocks; i++) {
        if (request->sums[i] == ENTRY_NONE)
            memset(request->bytes + i * BLOCK_BYTES, 0, BLOCK_BYTES);
        else if (!request_block_is_sound(request, i))
            return request->block + i;
    }
    return -1;
}

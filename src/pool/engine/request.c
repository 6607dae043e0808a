#include "pool/engine/request.h"

#include <string.h>

#include "pool/engine/core/format.h"

/* It covers whose block this is, so a stale address gives an error and never a neighbour's bytes.
 */
static uint32_t sum_of(const struct request *request, int64_t index)
{
    return format_sum((uint64_t)request->volume_id << 32 | (uint64_t)(request->block + index),
                      request->bytes + index * BLOCK_BYTES, BLOCK_BYTES);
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
           entry_sum(request->sums[index]) == sum_of(request, index);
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

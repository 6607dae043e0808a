#include <pthread.h>
#include <string.h>

#include "mem/base/codec.h"

#define POLYNOMIAL 0x82f63b78U

static uint32_t remainders[256];

static void fill_remainders(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t rest = byte;

        for (int bit = 0; bit < 8; bit++)
            rest = rest >> 1 ^ (rest & 1 ? POLYNOMIAL : 0);
        remainders[byte] = rest;
    }
}

uint32_t codec_sum(uint32_t sum, const void *bytes, int64_t size)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, fill_remainders);
    sum = ~sum;
    for (int64_t i = 0; i < size; i++)
        sum = sum >> 8 ^ remainders[(sum ^ ((const unsigned char *)bytes)[i]) & 0xff];
    return ~sum;
}

void codec_xor(char **buffers, int count, int64_t size)
{
    unsigned char *result = memcpy(buffers[count - 1], buffers[0], size);

    for (int source = 1; source < count - 1; source++)
        for (int64_t i = 0; i < size; i++)
            result[i] ^= (unsigned char)buffers[source][i];
}

/* A fuzz target defines LLVMFuzzerTestOneInput. As a test, its main damages sound inputs from a
 * fixed seed. For a coverage-guided run, configure with clang, -DWEIR_SANITIZE=ON and
 * -DWEIR_LIBFUZZER=ON, and run the target's program. */
#ifndef WEIR_TESTS_FUZZ_H
#define WEIR_TESTS_FUZZ_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifndef FUZZ_ROUNDS
#define FUZZ_ROUNDS 100000
#endif

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes);

static inline void damage_and_parse(const void *sound, size_t sound_bytes)
{
    unsigned seed = 1;

    for (int round = 0; round < FUZZ_ROUNDS; round++) {
        size_t size_bytes = round % 2 ? sound_bytes : 1 + rand_r(&seed) % sound_bytes;
        uint8_t *bytes = malloc(size_bytes); /* exact, so that ASan sees a read past the end */

        if (!bytes)
            abort();
        memcpy(bytes, sound, size_bytes);
        for (int edit = rand_r(&seed) % 8; edit > 0; edit--)
            bytes[rand_r(&seed) % size_bytes] = edit % 2 ? rand_r(&seed) : UINT8_MAX;
        LLVMFuzzerTestOneInput(bytes, size_bytes);
        free(bytes);
    }
}

#endif

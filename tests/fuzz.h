/* A fuzz target defines LLVMFuzzerTestOneInput. As a test, its main damages sound inputs from a
 * fixed seed, and leaves those in the folder $FUZZ_CORPUS, if that is set. `make fuzz` starts a
 * coverage-guided run from them. */
#ifndef WEIR_TESTS_FUZZ_H
#define WEIR_TESTS_FUZZ_H

#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef FUZZ_ROUNDS
#define FUZZ_ROUNDS 100000
#endif

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes);

static inline void leave_seed(const char *folder, const void *sound, size_t sound_bytes)
{
    static int count;
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/seed-%d", folder, count++);

    FILE *stream = fopen(path, "w");

    if (!stream || fwrite(sound, 1, sound_bytes, stream) != sound_bytes || fclose(stream) != 0)
        abort();
}

static inline void damage_and_parse(const void *sound, size_t sound_bytes)
{
    const char *corpus = getenv("FUZZ_CORPUS");
    unsigned seed = 1;

    if (corpus)
        leave_seed(corpus, sound, sound_bytes);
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

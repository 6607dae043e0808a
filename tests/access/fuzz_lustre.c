/* Fuzzes the reader of Lustre's layouts: whatever it accepts must cover every offset, once. */
#include "access/fs/lustre.h"
#include "access/lustre_samples.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes)
{
    struct striping striping;
    int64_t covered = 0;

    if (lustre_decode(bytes, size_bytes, &striping) < 0)
        return 0;
    for (int i = 0; i < striping.count; i++) {
        if (striping.components[i].end <= covered || striping.components[i].stripe_bytes <= 0)
            abort();
        covered = striping.components[i].end;
    }
    if (covered != INT64_MAX)
        abort();
    return 0;
}

#ifndef WITH_LIBFUZZER
int main(void)
{
    damage_and_parse(PLAIN_SAMPLE, sizeof(PLAIN_SAMPLE));
    damage_and_parse(PROGRESSIVE_SAMPLE, sizeof(PROGRESSIVE_SAMPLE));
    return EXIT_SUCCESS;
}
#endif

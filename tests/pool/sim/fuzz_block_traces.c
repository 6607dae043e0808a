/* Whatever is accepted as a trace must replay within a volume, and forwards in time. */
#define FUZZ_ROUNDS 10000

#include "fuzz.h"
#include "pool/sim/source.h"

enum {
    VOLUME_BLOCKS = 1000
};

static void replay(struct trace *trace)
{
    struct tenant tenant = tenant_settled(&(struct tenant){ .trace = trace, .parts = 960 }, MIB);
    struct source source;
    int64_t last_ns = 0;

    source_start(&source, &tenant, &(struct source_setup){ VOLUME_BLOCKS, MIB, 1 }, 0);
    for (int64_t i = 0; i <= 2 * trace->accesses.count; i++) {
        struct arrival a = source_next(&source);

        if (a.time_ns < last_ns || a.block < 0 || a.blocks < 1 ||
            a.block + a.blocks > VOLUME_BLOCKS)
            abort();
        last_ns = a.time_ns;
    }
    free(tenant_describe(&tenant));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes)
{
    for (int format = TRACE_AUTO; format < TRACE_FORMATS; format++) {
        struct trace *trace;

        if (trace_parse("fuzz", format, (const char *)bytes, (int64_t)size_bytes, &trace, NULL) < 0)
            continue;
        replay(trace);
        trace_destroy(trace);
    }
    return 0;
}

#ifndef WITH_LIBFUZZER
int main(void)
{
    static const char *const texts[] = {
        "\xef\xbb\xbftime,latency\r\n0.000,114,1,4096,7356416,0.172,4096\r\n1000,1,0,512,9\r\n",
        "0.000 0 200626176 4096 0\n3999999999999 7 1152921504606846976 67108864 1\n",
        "938513000 4 264719034 16 0\n938828000 3 197570570 131072 1",
        "8,0 0 3 0.1 4020 U N [java] 1\n8,0 0 5 0.2 4020 D RS 282624 + 8 [java]\nCPU0 (8,0):\n",
    };
    static const uint8_t records[64] = { [5] = 16, [12] = 0x28, [15] = 1, [17] = 9, [24] = 1,
                                         [37] = 2, [44] = 0x2a, [47] = 1, [48] = 7, [57] = 1 };

    for (int i = 0; i < WEIR_COUNT_OF(texts); i++)
        damage_and_parse(texts[i], strlen(texts[i]));
    damage_and_parse(records, sizeof(records));
    return EXIT_SUCCESS;
}
#endif

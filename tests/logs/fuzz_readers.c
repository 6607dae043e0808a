/* Fuzzes every reader of logs: whatever the bytes, there is a status, and a reason for a bad one.
 * As a test it damages the logs in the folder FUZZ_SEEDS, which forge.py writes. */
#include <glob.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/hash.h"
#include "common/memory.h"
#define FUZZ_ROUNDS 15000 /* for each seed */
#include "fuzz.h"
#include "logs/analysis/findings.h"
#include "logs/dump/dump.h"
#include "logs/read/summary.h"

enum {
    DUMP_ONE_IN = 200 /* printing is slow */
};

static void dump(const uint8_t *bytes, size_t size_bytes)
{
    int fd = memfd_create("log", 0);
    char *path = weir_print("/proc/self/fd/%d", fd);
    struct weir_error err = { "" };

    if (write(fd, bytes, size_bytes) != (ssize_t)size_bytes ||
        (dump_log(path, 2 * DUMP_DXT - 1, &err) < 0 && !err.text[0]))
        abort();
    free(path);
    close(fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes)
{
    static struct summariser *summariser;
    struct darshan_bytes content = { bytes, (int64_t)size_bytes };
    struct run run;
    uint64_t sum = 0;

    if (!summariser && (!freopen("/dev/null", "w", stdout) || !(summariser = summariser_create())))
        abort();
    struct timeline *timeline = NULL;

    for (size_t i = 0; i < size_bytes; i++)
        sum += bytes[i] * i;
    if (weir_mix(sum) % DUMP_ONE_IN == 0) {
        timeline = weir_new(struct timeline, 1);
        timeline->ranks = 3;
        timeline->seconds = 1;
    }
    summariser_draw_into(summariser, timeline);
    summarise(summariser, &(struct input){ "log", darshan_recognise(content), .bytes = content },
              &run);
    if (timeline)
        timeline_destroy(timeline);
    if (!run.status || (strcmp(run.status, STATUS_USED) != 0 && !run.reason))
        abort();
    if (run.app) {
        struct findings found = findings_of(&run);

        if (found.explained_seconds > 1.01 * found.waited_seconds)
            abort();
        free(found.text);
    }
    run_release(&run);
    if (weir_mix(sum) % DUMP_ONE_IN == 1)
        dump(bytes, size_bytes);
    return 0;
}

#ifndef WITH_LIBFUZZER
int main(void)
{
    static char seed[1 << 16];
    char *pattern = weir_print("%s/*", getenv("FUZZ_SEEDS"));
    glob_t paths;

    if (glob(pattern, 0, NULL, &paths) != 0)
        abort();
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        FILE *stream = weir_need(fopen(paths.gl_pathv[i], "r"));

        damage_and_parse(seed, fread(seed, 1, sizeof(seed), stream));
        fclose(stream);
    }
    globfree(&paths);
    free(pattern);
    return EXIT_SUCCESS;
}
#endif

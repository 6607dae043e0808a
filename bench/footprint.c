#include "footprint.h"

#include <linux/magic.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "program.h"

enum {
    SAMPLE_INTERVAL_US = 500
};

struct footprint {
    pthread_t sampler;
    int counts_shared;
    int64_t start_bytes;
    _Atomic int64_t peak_bytes;
    atomic_bool stopping;
};

static int64_t field_bytes(const char *line, const char *name)
{
    size_t length = strlen(name);

    return strncmp(line, name, length) == 0 ? strtoll(line + length, NULL, 10) * KIB : 0;
}

static int64_t current_bytes(const struct footprint *footprint)
{
    FILE *status = fopen("/proc/self/status", "re");
    int64_t total = 0;
    char line[256];

    if (!status)
        program_stop(PROGRAM_SKIPPED, "measuring memory needs /proc");
    while (fgets(line, sizeof(line), status)) {
        total += field_bytes(line, "RssAnon:");
        if (footprint->counts_shared)
            total += field_bytes(line, "RssShmem:");
    }
    fclose(status);
    return total;
}

static void *sample_until_stopped(void *argument)
{
    struct footprint *footprint = argument;

    while (!footprint->stopping) {
        footprint->peak_bytes = max64(footprint->peak_bytes, current_bytes(footprint));
        usleep(SAMPLE_INTERVAL_US);
    }
    return NULL;
}

struct footprint *footprint_create(const char *folder)
{
    struct footprint *footprint = program_allocate(sizeof(*footprint));
    struct statfs mount;

    /* A mapped tmpfs file cannot be told from other shared memory. */
    footprint->counts_shared = statfs(folder, &mount) < 0 || mount.f_type != TMPFS_MAGIC;
    footprint->peak_bytes = footprint->start_bytes = current_bytes(footprint);
    if (pthread_create(&footprint->sampler, NULL, sample_until_stopped, footprint) != 0)
        program_stop(PROGRAM_FAILED, "cannot start a thread to sample memory");
    return footprint;
}

int64_t footprint_peak_growth_bytes(const struct footprint *footprint)
{
    return footprint->peak_bytes - footprint->start_bytes;
}

void footprint_destroy(struct footprint *footprint)
{
    if (!footprint)
        return;
    footprint->stopping = 1;
    pthread_join(footprint->sampler, NULL);
    free(footprint);
}

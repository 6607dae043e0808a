/* What a large volume costs in memory and in time to load. Its requests carry no data, so the
 * channels, sparse files in the current folder, take room only for the metadata.
 *
 *   fill   writes all of the volume, then random blocks until its log is near its longest, and
 * crashes load   recovers it, past the page cache */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/clock.h"
#include "pool/engine/engine.h"
#include "pool/live/device.h"
#include "program.h"
#include "sim/random.h"

enum {
    CHANNELS = 4,
    POOL_ID = 1,
    LARGE_BLOCKS = 256
};

static const char *const paths[CHANNELS] = { "0.img", "1.img", "2.img", "3.img" };

struct rig {
    struct medium medium;
    struct devices devices;
    struct events events;
    struct engine *engine;
    int64_t size_bytes;
    bool waiting;
    struct weir_error err;
};

static const struct weir_option options[] = {
    { "size", WEIR_OPT_NUMBER, offsetof(struct rig, size_bytes), "128G", NULL, GIB, 8192 * GIB,
      .help = "Of the volume" },
    { 0 },
};

static void require(const struct rig *rig, int rc)
{
    if (rc < 0)
        program_stop(PROGRAM_FAILED, "%s", rig->err.text[0] ? rig->err.text : strerror(-rc));
}

static int perform(struct medium *medium, const struct operation *operation)
{
    struct device *device = &((struct rig *)medium)->devices.at[operation->channel];

    if (operation->kind == OPERATION_ERASE)
        return fallocate(device->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                         operation->block * BLOCK_BYTES, operation->blocks * BLOCK_BYTES) < 0
                   ? -errno
                   : 0;
    /* The process is to crash, not the machine, so nothing needs a sync. */
    return operation->bytes ? device_perform(device, operation) : 0;
}

static void open_channels(struct rig *rig)
{
    for (int channel = 0; channel < CHANNELS; channel++) {
        require(rig, devices_add(&rig->devices, paths[channel], false, &rig->err));
        device_bypass_cache(&rig->devices.at[channel]);
    }
}

static void open_engine(struct rig *rig)
{
    struct engine_setup setup = { .medium = &rig->medium,
                                  .events = &rig->events,
                                  .channel_count = CHANNELS,
                                  .pool_id = POOL_ID };

    require(rig, engine_open(&setup, &rig->engine, &rig->err));
}

static void finish(void *self, int error)
{
    struct rig *rig = self;

    require(rig, error);
    rig->waiting = false;
}

static void finish_request(struct request *request)
{
    finish(request->owner, request->error);
}

static void await(struct rig *rig)
{
    while (rig->waiting)
        events_step(&rig->events, INT64_MAX);
}

static void serve(struct rig *rig, enum request_kind kind, int64_t block, int64_t blocks)
{
    struct request request = { kind, block, blocks, .done = finish_request, .owner = rig };

    rig->waiting = true;
    engine_submit(engine_volume(rig->engine, 0), &request);
    await(rig);
}

static struct volume_status status_of(const struct rig *rig)
{
    struct volume_status status;

    volume_status(engine_volume(rig->engine, 0), &status);
    return status;
}

static void create(struct rig *rig)
{
    struct volume_settings settings = { "full", rig->size_bytes,
                                        .parts = CHANNELS * CHANNEL_PARTS };
    struct layout layout = { .pool_id = POOL_ID, .channel_count = CHANNELS };
    int64_t channel_bytes = round_up(2 * rig->size_bytes / CHANNELS, MIB);

    for (int channel = 0; channel < CHANNELS; channel++) {
        int fd = open(paths[channel], O_WRONLY | O_CREAT | O_EXCL, 0600);

        require(rig, fd < 0 || ftruncate(fd, channel_bytes) < 0 ? -errno : close(fd));
        layout.channels[channel].blocks = channel_bytes / BLOCK_BYTES;
        layout.channels[channel].bytes_per_s = GIB;
    }
    open_channels(rig);
    require(rig, engine_format(&rig->medium, &layout, &rig->err));
    open_engine(rig);
    rig->waiting = true;
    require(rig, engine_add(rig->engine, &settings, finish, rig, &rig->err));
    await(rig);
}

/* Commits some random writes, and returns the length of the log. */
static int64_t scatter(struct rig *rig, struct random_stream *random)
{
    int64_t blocks = rig->size_bytes / BLOCK_BYTES;

    for (int64_t i = 0; i < blocks / 256; i++)
        serve(rig, REQUEST_WRITE, random_below(random, blocks), 1);
    serve(rig, REQUEST_FLUSH, 0, 0);
    return status_of(rig).log_blocks;
}

static void fill(struct rig *rig)
{
    struct random_stream random = random_seeded(1, "blocks");
    int64_t blocks = rig->size_bytes / BLOCK_BYTES, length = 0, before;

    create(rig);
    for (int64_t block = 0; block < blocks; block += LARGE_BLOCKS)
        serve(rig, REQUEST_WRITE, block, min64(LARGE_BLOCKS, blocks - block));
    /* When a checkpoint ends, the log shrinks to just that. It has doubled when the next one does.
     */
    do
        before = length;
    while ((length = scatter(rig, &random)) >= before);
    int64_t longest = length * 19 / 10;

    do
        before = length;
    while ((length = scatter(rig, &random)) >= before && length < longest);
}

static void load(struct rig *rig)
{
    open_channels(rig);
    int64_t start_ns = weir_clock_ns();

    open_engine(rig);
    printf("seconds %g\n", (double)(weir_clock_ns() - start_ns) / 1e9);
    struct volume_status status = status_of(rig);

    if (status.used_bytes != rig->size_bytes)
        program_stop(PROGRAM_FAILED, "the volume came back with %s",
                     weir_size_format(status.used_bytes).text);
    printf("log_share %g\n", (double)status.log_blocks / (double)status.most_log_blocks);
}

int main(int argc, char **argv)
{
    static const char *const steps[] = { "fill", "load", NULL };
    static struct rig rig = { .medium.perform = perform };
    struct rusage usage;

    (program_find_step(argv[program_parse(argc, argv, options, &rig)], steps) ? load : fill)(&rig);
    getrusage(RUSAGE_SELF, &usage);
    printf("peak_bytes %g\n", (double)usage.ru_maxrss * KIB);
    return 0;
}

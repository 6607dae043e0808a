#include "pool/engine/rig.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>

#define PATIENCE_NS (600 * SECOND_NS)

enum {
    SECTOR_BYTES = 512
};

struct stamp {
    int64_t volume_id, block, version;
};

static void keep_notice(void *listener, const char *sentence)
{
    struct rig *rig = listener;

    snprintf(rig->notice, sizeof(rig->notice), "%s", sentence);
}

static bool keep_generation(void *recorder, uint64_t generation)
{
    struct rig *rig = recorder;

    rig->setup.least_generation = generation;
    return true;
}

static void open_engine(struct rig *rig)
{
    if (engine_open(&rig->setup, &rig->engine, &rig->err) < 0)
        fail_msg("%s", rig->err.text);
}

struct rig *rig_create(int channels, int segments)
{
    struct rig *rig = weir_new(struct rig, 1);
    struct layout layout = { 7, lrand48(), RIG_SEGMENT_BLOCKS, .channel_count = channels };

    for (int i = 0; i < channels; i++) {
        layout.channels[i].blocks = segments * RIG_SEGMENT_BLOCKS;
        layout.channels[i].bytes_per_s = 4 * MIB;
    }
    rig->medium = treacherous_create(&rig->events, channels, layout.channels[0].blocks);
    rig->setup = (struct engine_setup){ .medium = &rig->medium->medium,
                                        .events = &rig->events,
                                        .channel_count = channels,
                                        .pool_id = layout.pool_id,
                                        .reclaim_ns = 10 * SECOND_NS,
                                        .notice = keep_notice,
                                        .listener = rig,
                                        .record_generation = keep_generation,
                                        .recorder = rig,
                                        .spare_segments = 4 * segments };
    assert_int_equal(engine_format(rig->setup.medium, &layout, NULL), 0);
    open_engine(rig);
    return rig;
}

void rig_crash(struct rig *rig, bool power_cut)
{
    treacherous_restart(rig->medium, power_cut);
    engine_destroy(rig->engine);
    rig->engine = NULL;
    rig->events.heap.count = 0;
}

void rig_destroy(struct rig *rig)
{
    rig_crash(rig, true);
    treacherous_destroy(rig->medium);
    free(rig->events.heap.at);
    free(rig);
}

void rig_reboot(struct rig *rig)
{
    rig_crash(rig, true);
    open_engine(rig);
}

void rig_run(struct rig *rig, int64_t ns)
{
    events_pass(&rig->events, ns);
}

static void await(struct rig *rig, const bool *done)
{
    for (int64_t until_ns = rig->events.now_ns + PATIENCE_NS; !*done;)
        assert_true(events_step(&rig->events, until_ns));
}

struct outcome {
    bool done;
    int error;
};

static void keep_outcome(void *waiter, int error)
{
    *(struct outcome *)waiter = (struct outcome){ true, error };
}

static int result_of(struct rig *rig, int rc, const struct outcome *outcome)
{
    if (rc < 0)
        return rc;
    await(rig, &outcome->done);
    return outcome->error;
}

int rig_stop(struct rig *rig)
{
    struct outcome outcome = { 0 };

    engine_stop(rig->engine, keep_outcome, &outcome);
    await(rig, &outcome.done);
    assert_int_equal(rig->medium->flights.count, 0);
    return outcome.error;
}

void rig_audit(struct rig *rig)
{
    if (engine_audit(rig->engine, &rig->err) < 0)
        fail_msg("%s", rig->err.text);
}

struct volume *rig_volume(struct rig *rig, const char *name)
{
    struct volume *volume = engine_find(rig->engine, name);

    assert_non_null(volume);
    return volume;
}

struct volume_status rig_status(struct rig *rig, const char *name)
{
    struct volume_status status;

    volume_status(rig_volume(rig, name), &status);
    return status;
}

void rig_await_calm(struct rig *rig, const char *name, int copies)
{
    for (int i = 0; i < 600; i++) {
        rig_run(rig, 100 * MILLISECOND_NS);
        struct volume_status status = rig_status(rig, name);

        if (status.sound_copies == copies && isnan(status.rebuilt_share) &&
            isnan(status.scrubbed_share) && isnan(status.cloned_share) &&
            status.merging_blocks == 0 && engine_is_saved(rig->engine)) {
            rig_audit(rig);
            return;
        }
    }
    fail_msg("still not calm: %s", rig_status(rig, name).remark);
}

struct volume_settings rig_settings(struct rig *rig, const char *name, int parts)
{
    struct volume_settings settings = { .size_bytes = engine_largest_bytes(rig->engine, parts),
                                        .parts = parts,
                                        .lend = true,
                                        .borrow = true };

    snprintf(settings.name, sizeof(settings.name), "%s", name);
    return settings;
}

int rig_change(struct rig *rig, const char *name, const struct volume_settings *settings)
{
    struct outcome outcome = { 0 };
    int64_t until_ns = rig->events.now_ns + PATIENCE_NS;
    int rc;

    do {
        rc = name
                 ? engine_change(rig_volume(rig, name), settings, keep_outcome, &outcome, &rig->err)
                 : engine_add(rig->engine, settings, keep_outcome, &outcome, &rig->err);
        rig_run(rig, rc == -EAGAIN ? 100 * MILLISECOND_NS : 0);
    } while (rc == -EAGAIN && rig->events.now_ns < until_ns);
    return result_of(rig, rc, &outcome);
}

int rig_add(struct rig *rig, const struct volume_settings *settings)
{
    return rig_change(rig, NULL, settings);
}

void rig_remove(struct rig *rig, const char *name)
{
    struct outcome outcome = { 0 };

    assert_int_equal(engine_remove(rig_volume(rig, name), keep_outcome, &outcome, NULL), 0);
    await(rig, &outcome.done);
    assert_int_equal(outcome.error, 0);
}

int rig_snapshot(struct rig *rig, const char *name, const char *snapshot)
{
    struct outcome outcome = { 0 };
    int64_t until_ns = rig->events.now_ns + PATIENCE_NS;
    int rc;

    while ((rc = engine_snapshot(rig_volume(rig, name), snapshot, 0, keep_outcome, &outcome,
                                 &rig->err)) == -EAGAIN &&
           rig->events.now_ns < until_ns)
        rig_run(rig, 100 * MILLISECOND_NS);
    return result_of(rig, rc, &outcome);
}

static uint32_t view_of(struct rig *rig, const char *name, const char *snapshot)
{
    uint32_t view = volume_find_snapshot(rig_volume(rig, name), snapshot);

    assert_int_not_equal(view, VIEW_CURRENT);
    return view;
}

int rig_remove_snapshot(struct rig *rig, const char *name, const char *snapshot)
{
    struct outcome outcome = { 0 };

    return result_of(rig,
                     engine_remove_snapshot(rig_volume(rig, name), view_of(rig, name, snapshot),
                                            keep_outcome, &outcome, &rig->err),
                     &outcome);
}

int rig_roll_back(struct rig *rig, const char *name, const char *snapshot)
{
    struct outcome outcome = { 0 };
    int rc;

    while ((rc = engine_roll_back(rig_volume(rig, name), view_of(rig, name, snapshot), keep_outcome,
                                  &outcome, &rig->err)) == -EAGAIN)
        rig_run(rig, MILLISECOND_NS);
    return result_of(rig, rc, &outcome);
}

int rig_clone(struct rig *rig, const char *name, const char *snapshot,
              const struct volume_settings *settings)
{
    struct outcome outcome = { 0 };

    rig->origin_id = volume_id(rig_volume(rig, name));
    return result_of(rig,
                     engine_clone(rig_volume(rig, name), view_of(rig, name, snapshot), settings,
                                  keep_outcome, &outcome, &rig->err),
                     &outcome);
}

int rig_try_add_channel(struct rig *rig, int replaced, engine_done *done, void *waiter)
{
    int channel = engine_free_channel_number(rig->engine);

    if (!engine_is_saved(rig->engine))
        return -EAGAIN;
    treacherous_plug(rig->medium, channel);
    rig->setup.channel_count = (int)max64(rig->setup.channel_count, channel + 1);
    return engine_add_channel(rig->engine, rig->medium->channel_blocks, 4 * MIB, replaced, done,
                              waiter, &rig->err);
}

int rig_add_channel(struct rig *rig, int replaced)
{
    struct outcome outcome = { 0 };
    int rc;

    while ((rc = rig_try_add_channel(rig, replaced, keep_outcome, &outcome)) == -EAGAIN)
        rig_run(rig, MILLISECOND_NS);
    return result_of(rig, rc, &outcome);
}

int rig_set_channel(struct rig *rig, int channel, enum channel_state state)
{
    struct outcome outcome = { 0 };

    return result_of(
        rig, engine_set_channel(rig->engine, channel, state, keep_outcome, &outcome, &rig->err),
        &outcome);
}

int rig_scrub(struct rig *rig)
{
    struct outcome outcome = { 0 };

    return result_of(rig, engine_scrub(rig->engine, "", keep_outcome, &outcome, &rig->err),
                     &outcome);
}

int64_t rig_add_largest(struct rig *rig, const char *name, int parts)
{
    struct volume_settings settings = rig_settings(rig, name, parts);

    if (rig_add(rig, &settings) < 0)
        fail_msg("%s", rig->err.text);
    return settings.size_bytes / BLOCK_BYTES;
}

static void mark_done(struct request *request)
{
    ((struct parcel *)request)->done = true;
}

struct parcel *parcel_create(struct volume *volume, enum request_kind kind, int64_t block,
                             int64_t blocks, int64_t version)
{
    struct parcel *parcel = weir_new(struct parcel, 1);
    struct request *request = &parcel->request;

    *request = (struct request){
        .kind = kind, .block = block, .blocks = blocks, .sums = parcel->sums, .done = mark_done
    };
    parcel->version = version;
    if (kind == REQUEST_READ || kind == REQUEST_WRITE)
        request->bytes = weir_need(aligned_alloc(BLOCK_BYTES, blocks * BLOCK_BYTES));
    if (kind != REQUEST_WRITE)
        return parcel;
    memset(request->bytes, (int)version, blocks * BLOCK_BYTES);
    for (int64_t at = 0; at < blocks * BLOCK_BYTES; at += SECTOR_BYTES)
        *(struct stamp *)(request->bytes + at) =
            (struct stamp){ volume_id(volume), block + at / BLOCK_BYTES, version };
    request_seal(request, volume_id(volume));
    return parcel;
}

int64_t parcel_version(const struct parcel *parcel, int64_t index)
{
    const char *bytes = parcel->request.bytes + index * BLOCK_BYTES;
    struct stamp expected = { 0, 0, ((const struct stamp *)bytes)->version };

    if (expected.version) {
        expected.volume_id =
            parcel->origin_id && ((const struct stamp *)bytes)->volume_id == parcel->origin_id
                ? parcel->origin_id
                : parcel->request.volume_id;
        expected.block = parcel->request.block + index;
    }
    for (int at = 0; at < BLOCK_BYTES; at += SECTOR_BYTES) {
        if (memcmp(bytes + at, &expected, sizeof(expected)) != 0)
            fail_msg("block %ld is mixed, or not its own", (long)(parcel->request.block + index));
    }
    return expected.version;
}

bool parcel_retry(struct parcel *parcel, struct volume *volume)
{
    struct request *request = &parcel->request;

    if (request->kind != REQUEST_READ || request->mends || !volume_settings(volume)->mirrored ||
        (!request->error && request_verify(request) < 0))
        return false;
    request->mends = true;
    parcel->done = false;
    engine_submit(volume, request);
    return true;
}

void parcel_destroy(struct parcel *parcel)
{
    free(parcel->request.bytes);
    free(parcel);
}

static struct parcel *send(struct rig *rig, const char *name, enum request_kind kind, int64_t block,
                           int64_t blocks, int64_t version)
{
    const char *snapshot = strchr(name, SNAPSHOT_SEPARATOR);
    char own[VOLUME_NAME_BYTES];

    snprintf(own, sizeof(own), "%.*s", (int)strcspn(name, "@"), name);
    struct volume *volume = rig_volume(rig, own);
    struct parcel *parcel = parcel_create(volume, kind, block, blocks, version);

    parcel->request.view = snapshot ? view_of(rig, own, snapshot + 1) : VIEW_CURRENT;
    parcel->origin_id = rig->origin_id;
    engine_submit(volume, &parcel->request);
    do
        await(rig, &parcel->done);
    while (parcel_retry(parcel, volume));
    return parcel;
}

static int error_of(struct parcel *parcel)
{
    int error = parcel->request.error;

    parcel_destroy(parcel);
    return error;
}

int rig_write(struct rig *rig, const char *name, int64_t block, int64_t blocks, int64_t version)
{
    int rc = 0;

    for (int64_t at = 0; at < blocks && rc == 0; at += RIG_MOST_BLOCKS / 8)
        rc = error_of(send(rig, name, REQUEST_WRITE, block + at,
                           min64(RIG_MOST_BLOCKS / 8, blocks - at), version));
    return rc;
}

int rig_trim(struct rig *rig, const char *name, int64_t block, int64_t blocks)
{
    return error_of(send(rig, name, REQUEST_TRIM, block, blocks, 0));
}

int rig_flush(struct rig *rig, const char *name)
{
    return error_of(send(rig, name, REQUEST_FLUSH, 0, 0, 0));
}

int64_t rig_read(struct rig *rig, const char *name, int64_t block)
{
    struct parcel *parcel = send(rig, name, REQUEST_READ, block, 1, 0);
    int64_t version = parcel->request.error                   ? parcel->request.error
                      : request_verify(&parcel->request) >= 0 ? -EIO
                                                              : parcel_version(parcel, 0);

    parcel_destroy(parcel);
    return version;
}

void rig_expect(struct rig *rig, const char *name, int64_t block, int64_t blocks, int64_t version)
{
    for (int64_t i = 0; i < blocks; i++)
        assert_int_equal(rig_read(rig, name, block + i), version);
}

char *rig_locate(struct rig *rig, const char *name, int64_t block, int64_t version)
{
    struct stamp stamp = { volume_id(rig_volume(rig, name)), block, version };

    for (int channel = 0; channel < rig->setup.channel_count; channel++) {
        for (int64_t i = 0; i < rig->medium->channel_blocks; i++) {
            char *at = rig->medium->visible[channel] + i * BLOCK_BYTES;

            if (memcmp(at, &stamp, sizeof(stamp)) == 0)
                return at;
        }
    }
    return NULL;
}

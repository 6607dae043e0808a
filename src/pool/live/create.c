/* Making a pool. Whatever could be refused is settled before the first byte of a channel is
 * written, and a failure takes back the files and the space that were added. */
#include "pool/live/live.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/random.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/same.h"
#include "common/units.h"
#include "pool/live/calibrate.h"
#include "pool/live/new_channel.h"

struct draft {
    const struct live_recipe *recipe;
    struct stat reserved;
    struct pool_file file;
    struct devices devices;
    struct layout layout;
    struct new_channel channels[POOL_CHANNELS];
};

/* An empty file holds the name against another `create`, and shows that the folder is writable. */
static int reserve_name(struct draft *draft, const char *path, struct weir_error *err)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    if (fd >= 0 && close(fd) == 0 && stat(path, &draft->reserved) == 0)
        return 0;
    if (errno == EEXIST)
        return weir_fail(err, -EEXIST, "%.200s: exists already; remove it, or choose another name",
                         path);
    return weir_fail_errno(err, -errno, path, "create");
}

static int take_channel(struct draft *draft, int index, struct weir_error *err)
{
    struct new_channel *channel = &draft->channels[index];
    const char *path = draft->recipe->channels[index].path;

    *channel = (struct new_channel){ &draft->file, &draft->devices, .index = index };
    int rc = new_channel_take(channel, path, draft->recipe->channels[index].size_bytes,
                              draft->recipe->force, err);

    if (rc == 0 && weir_same_inode(&draft->devices.at[index].status, &draft->reserved))
        return weir_fail(err, -EINVAL, "%.200s: cannot be both the pool file and a channel", path);
    draft->layout.channels[index].blocks = draft->file.channels[index].size_bytes / BLOCK_BYTES;
    return rc;
}

static int pretend(struct medium *medium, const struct operation *operation)
{
    (void)medium;
    if (operation->kind == OPERATION_READ)
        memset(operation->bytes, 0, operation->blocks * BLOCK_BYTES);
    return 0;
}

/* Lets the engine refuse the layout while the channels are still untouched. */
static int rehearse(struct layout layout, struct weir_error *err)
{
    for (int channel = 0; channel < layout.channel_count; channel++)
        layout.channels[channel].bytes_per_s = GIB;
    return engine_format(&(struct medium){ .perform = pretend }, &layout, err);
}

static int plan(struct draft *draft, struct weir_error *err)
{
    const struct live_recipe *recipe = draft->recipe;
    int64_t segment_bytes = recipe->segment_bytes;
    uint64_t random[2];
    int rc = 0;

    if (recipe->channel_count < 1 || recipe->channel_count > POOL_CHANNELS)
        return weir_fail(err, -EINVAL, "a pool has from 1 to %d channels", POOL_CHANNELS);
    if (segment_bytes % BLOCK_BYTES != 0 || segment_bytes < 0 || segment_bytes > GIB)
        return weir_fail(err, -EINVAL, "a segment is a power of two from 128 KiB to 16 MiB");
    if (getentropy(random, sizeof(random)) < 0)
        return weir_fail(err, -errno, "cannot draw the pool's id: %s", strerror(errno));
    draft->file.pool_id = random[0];
    draft->layout = (struct layout){ .pool_id = random[0],
                                     .secret = random[1],
                                     .segment_blocks = (int)(segment_bytes / BLOCK_BYTES),
                                     .slowdown = recipe->slowdown,
                                     .channel_count = recipe->channel_count };
    for (int channel = 0; rc == 0 && channel < recipe->channel_count; channel++)
        rc = take_channel(draft, channel, err);
    return rc < 0 ? rc : rehearse(draft->layout, err);
}

static int build(struct draft *draft, struct weir_error *err)
{
    struct layout *layout = &draft->layout;
    int rc = 0;

    for (int channel = 0; rc == 0 && channel < layout->channel_count; channel++)
        rc = new_channel_allocate(&draft->channels[channel], err);
    for (int channel = 0; rc == 0 && channel < layout->channel_count; channel++) {
        device_bypass_cache(&draft->devices.at[channel]);
        if (!layout->slowdown)
            rc = calibrate(&draft->devices.at[channel], layout->channels[channel].blocks,
                           &layout->channels[channel].bytes_per_s, err);
    }
    return rc < 0 ? rc : engine_format(&draft->devices.medium, layout, err);
}

static void take_back(const struct draft *draft, const char *path)
{
    for (int channel = 0; channel < draft->file.count; channel++)
        new_channel_undo(&draft->channels[channel]);
    unlink(path);
}

static void warn_of_shared_drive(const struct draft *draft)
{
    for (int channel = 0, other; channel < draft->file.count; channel++)
        if ((other = new_channel_neighbour(&draft->channels[channel])) >= 0) {
            weir_warn("%s and %s share one drive, so their tenants are not isolated",
                      draft->devices.at[channel].path, draft->devices.at[other].path);
            return;
        }
}

int live_create(const char *path, const struct live_recipe *recipe, struct weir_error *err)
{
    struct draft draft = { .recipe = recipe };
    int rc = reserve_name(&draft, path, err);

    if (rc < 0)
        return rc;
    if ((rc = plan(&draft, err)) < 0 || (rc = build(&draft, err)) < 0 ||
        (rc = pool_file_save(&draft.file, path, err)) < 0)
        take_back(&draft, path);
    else if (!recipe->slowdown)
        warn_of_shared_drive(&draft);
    devices_close(&draft.devices);
    pool_file_release(&draft.file);
    return rc;
}

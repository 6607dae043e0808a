/* A write-back ends the file's round, and fills that round's staging file:
 *
 *   1. The nodes start a new round, so that later writes and spills go elsewhere.
 *   2. Each stripe goes to one node, which writes it and syncs.
 *   3. The staging file is renamed to PATH. The nodes know its inode, so they can go on loading.
 *   4. The nodes learn that the round is flushed, which makes its fragments clean.
 */
#include "mem/client/writeback.h"

#include <errno.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/scratch.h"
#include "common/whole.h"
#include "mem/client/global_state.h"
#include "mem/node/backing_io.h"

#define CHUNK_BYTES (4 * MIB)

/* `unit` stands in where there is no striping. */
static int64_t end_of_stripe(const struct striping *striping, int64_t unit, int64_t offset)
{
    for (int i = striping->count - 1; i >= 0; i--)
        if (i == striping->count - 1 || offset < striping->components[i].end)
            unit = striping->components[i].stripe_bytes;
    return round_down(offset, unit) + unit;
}

/* As many whole stripes as the buffer takes, or a part of a larger one. */
static int64_t end_of_chunk(const struct striping *striping, int64_t low)
{
    int64_t high = min64(end_of_stripe(striping, CHUNK_BYTES, low), low + CHUNK_BYTES);

    for (int64_t next; (next = end_of_stripe(striping, CHUNK_BYTES, high)) <= low + CHUNK_BYTES;)
        high = next;
    return high;
}

static int copy_chunk(struct mem_file *file, int fd, struct stretch chunk, char *buffer,
                      struct weir_error *err)
{
    char *staged = buffer + CHUNK_BYTES;
    int64_t size;
    int rc = mem_read(file, buffer, chunk.high - chunk.low, chunk.low, &size, err);

    if (rc < 0 || (chunk.spilled && weir_read_whole(fd, staged, size, chunk.low) == size &&
                   memcmp(buffer, staged, size) == 0))
        return rc;
    if ((rc = weir_write_whole(fd, buffer, size, chunk.low)) < 0)
        return weir_fail_errno(err, rc, file->path, "write back");
    sync_file_range(fd, chunk.low, size, SYNC_FILE_RANGE_WRITE);
    return 0;
}

int writeback_stretches(struct mem_file *file, uint32_t round, const struct stretch *stretches,
                        int64_t count, struct weir_error *err)
{
    struct head head = backing_head(file->ref.node, file->ref.file);
    struct staging_name name = home_staging(file->path, &head, round);
    struct striping striping = { 0 };
    /* A file that is made here would be a different one from that which gets renamed. */
    int fd = open(name.path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);

    if (fd < 0)
        return weir_fail_errno(err, -errno, file->path, "reach its staging file from every node");
    char *buffer = weir_scratch_take(2 * CHUNK_BYTES);
    int rc = buffer ? 0 : mem_no_memory(err);

    file->passing = true;
    lustre_get_striping(fd, &striping);
    for (const struct stretch *each = stretches; each < stretches + count; each++)
        for (struct stretch chunk = *each; chunk.low < each->high && rc == 0;
             chunk.low = chunk.high) {
            chunk.high = min64(end_of_chunk(&striping, chunk.low), each->high);
            rc = copy_chunk(file, fd, chunk, buffer, err);
        }
    weir_scratch_return(buffer, 2 * CHUNK_BYTES);
    if (rc == 0 && fsync(fd) < 0)
        rc = weir_fail_errno(err, -errno, file->path, "write back");
    /* The node has these bytes already. */
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    close(fd);
    return rc;
}

struct plan {
    struct rpc_scatter scatter;
    struct striping striping;
    int64_t unit_bytes; /* where there is no striping */
    int64_t stripe_end;
    int node; /* that has the stripe, and `last` */
    struct stretch last;
};

static void end_stretch(struct plan *plan)
{
    if (plan->last.high > plan->last.low)
        rpc_scatter_add(&plan->scatter, plan->node, &plan->last, sizeof(plan->last));
}

/* A stripe goes to the holder of the first of its bytes that are to be written. */
static void add_stretch(struct plan *plan, struct stretch stretch, int holder)
{
    for (int64_t low = stretch.low, high; low < stretch.high; low = high) {
        int node = low < plan->stripe_end ? plan->node : holder;

        plan->stripe_end = end_of_stripe(&plan->striping, plan->unit_bytes, low);
        high = min64(plan->stripe_end, stretch.high);
        if (node != plan->node || low != plan->last.high || stretch.spilled != plan->last.spilled) {
            end_stretch(plan);
            plan->node = node;
            plan->last = (struct stretch){ low, low, stretch.spilled };
        }
        plan->last.high = high;
    }
}

/* The first fragment from `index` on for which the old PATH has data. Its holes stay holes. */
static uint32_t next_in_home(int fd, const struct head *head, uint32_t index)
{
    int64_t start = fragment_start(index);
    int64_t data = start < head->base_bytes ? lseek(fd, start, SEEK_DATA) : head->base_bytes;

    if (data < 0)
        data = errno == ENXIO ? head->base_bytes : start;
    return data < head->base_bytes ? fragment_at(data) : UINT32_MAX;
}

/* -1 unless it is still the file that the head names; every fragment then counts as data. */
static int open_old_home(const char *path, const struct head *head)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;

    if (fd < 0)
        return -1;
    struct backing_mark mark =
        fstat(fd, &status) == 0 ? backing_mark_of(&status) : (struct backing_mark){ 0 };

    if (backing_unchanged(&head->backing, &mark))
        return fd;
    close(fd);
    return -1;
}

static int fill(struct mem_file *file, const struct global_state *global, int fd, uint32_t round,
                struct weir_error *err)
{
    const struct head *head = &global->head;
    struct plan plan = { rpc_scatter_begin(file->cluster),
                         .unit_bytes = max64(head->stripe_bytes, FRAGMENT_BYTES) };
    struct request request = mem_request(file, OP_WRITE_BACK);
    int home = open_old_home(file->path, head);
    uint32_t in_home = next_in_home(home, head, 0);

    lustre_get_striping(fd, &plan.striping);
    for (int64_t i = 0; i < global->entries.count || in_home != UINT32_MAX;) {
        const struct entry *entry =
            i < global->entries.count && global->entries.at[i].holding.index <= in_home
                ? &global->entries.at[i++]
                : NULL;
        uint32_t index = entry ? entry->holding.index : in_home;
        int64_t low = fragment_start(index);

        if (index == in_home || (entry && entry->dirty))
            add_stretch(&plan,
                        (struct stretch){ low, low + fragment_bytes_below(index, head->size),
                                          entry && entry->holding.spilled },
                        entry && entry->held
                            ? entry->holding.node
                            : cluster_metadata_owner(file->cluster, index / BLOCK_FRAGMENTS));
        if (index == in_home)
            in_home = next_in_home(home, head, index + 1);
    }
    end_stretch(&plan);
    if (home >= 0)
        close(home);
    request.index = round;
    /* A node that spilled must sync that, also if another has the stripe. */
    return rpc_scatter_send(&plan.scatter, request, global_state_has_spills(global), err);
}

static int commit(struct mem_file *file, struct head *head, struct weir_error *err)
{
    head->revision++;
    return global_state_announce(file->cluster, mem_request(file, OP_COMMIT), head, NULL, NULL,
                                 err);
}

static int stage_and_replace(struct mem_file *file, struct global_state *global, uint32_t round,
                             struct weir_error *err)
{
    struct head *head = &global->head;
    struct staging_name name = home_staging(file->path, head, round);
    struct stat status;
    int fd = home_open_staging(file->path, head, round, err), rc;

    if (fd < 0)
        return fd;
    head->next_inode = fstat(fd, &status) == 0 ? status.st_ino : 0;
    if ((rc = commit(file, head, err)) == 0 && (rc = fill(file, global, fd, round, err)) == 0)
        rc = home_replace(file->path, fd, name.path, head, err);
    close(fd);
    head->next_inode = 0;
    if (rc < 0 && commit(file, head, NULL) == 0 && !global_state_has_spills(global))
        unlink(name.path);
    return rc;
}

int writeback_run(struct mem_file *file, struct weir_error *err)
{
    struct head before = backing_head(file->ref.node, file->ref.file);
    uint32_t round = before.round++;
    struct global_state global = { 0 };
    struct head *head = &global.head;
    int rc = commit(file, &before, err);

    if (rc == 0)
        rc = global_state_take(file->cluster, file->ticket, WITH_HOLDINGS, &global, err);
    if (rc == 0 && global_state_differs_from_disk(&global) &&
        (rc = global_state_tidy(&global, file->cluster, file->ticket, 0, err)) == 0 &&
        (rc = stage_and_replace(file, &global, round, err)) == 0) {
        head->base_bytes = head->size;
        head->flushed_round = round;
        head->unflushed = false;
        rc = commit(file, head, err);
        /* While the file is open, the new round's may be in use. */
        head->round -= file->ref.file->file.touched || file->ref.file->written;
        if (rc == 0)
            home_remove_stagings(file->path, head, before.flushed_round);
    }
    global_state_release(&global);
    return rc;
}

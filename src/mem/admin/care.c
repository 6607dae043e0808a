#include "mem/admin/care.h"

#include <errno.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/progress.h"
#include "common/whole.h"
#include "mem/client/redundancy.h"

#define CHUNK_BYTES (4 * MIB)

enum {
    FRAGMENTS_PER_STEP = 256 /* for each node, between two looks at the progress */
};

static int close_after(struct mem_file *file, int rc, struct weir_error *err)
{
    int closed = mem_close(file, false, rc < 0 ? NULL : err);

    return rc < 0 ? rc : closed;
}

static int load(struct mem_file *file, int64_t size, bool round_robin, struct weir_error *err)
{
    struct weir_progress progress = weir_progress_start("MiB");
    int64_t nodes = file->cluster->node_count, count = fragments_in(size);
    int64_t share = divide_up(count, nodes), loaded = 0;
    int rc = 0;

    for (int64_t first = 0; first < share && rc == 0; first += FRAGMENTS_PER_STEP) {
        struct rpc_scatter scatter = rpc_scatter_begin(file->cluster);

        for (int node = 0; node < nodes; node++)
            for (int64_t i = first; i < min64(first + FRAGMENTS_PER_STEP, share); i++) {
                uint32_t index =
                    (uint32_t)(round_robin ? i * nodes + node : count * node / nodes + i);

                if (index >= (round_robin ? count : count * (node + 1) / nodes))
                    break;
                rpc_scatter_add(&scatter, node, &index, sizeof(index));
                loaded++;
            }
        rc = rpc_scatter_send(&scatter, mem_request(file, OP_LOAD), false, err);
        weir_progress_show(&progress, loaded, (double)loaded / (double)count);
    }
    weir_progress_end(&progress);
    return rc;
}

int care_put(struct cluster *cluster, const char *name, bool round_robin, struct weir_error *err)
{
    struct mem_file *file;
    int64_t size;
    int rc = mem_open(cluster, name, &(struct mem_options){ O_RDONLY, .keeps = true }, &file, err);

    if (rc == MEM_USE_DISK)
        return weir_fail(err, -ESTALE,
                         "%.240s: cannot put it: stale or incomplete fragments are in the way; "
                         "'weir mem rm' drops them",
                         name);
    if (rc < 0)
        return rc;
    if ((rc = mem_get_size(file, &size, err)) == 0)
        rc = load(file, size, round_robin, err);
    return close_after(file, rc, err);
}

/* From the memory file, or else from `fd`. */
static int copy_out(struct mem_file *file, int fd, const char *name, FILE *out,
                    struct weir_error *err)
{
    char *buffer = weir_new(char, CHUNK_BYTES);
    int64_t done = CHUNK_BYTES;
    int rc = 0;

    for (int64_t offset = 0; done == CHUNK_BYTES && rc == 0 && !ferror(out); offset += done) {
        if (file)
            rc = mem_read(file, buffer, CHUNK_BYTES, offset, &done, err);
        else if ((done = weir_read_whole(fd, buffer, CHUNK_BYTES, offset)) < 0)
            rc = weir_fail_errno(err, (int)done, name, "read");
        if (rc == 0)
            fwrite(buffer, 1, done, out);
    }
    free(buffer);
    return rc;
}

int care_cat(struct cluster *cluster, const char *name, FILE *out, struct weir_error *err)
{
    struct status status;
    struct mem_file *file;
    int rc = status_take(cluster, name, true, &status, err);

    if (rc == 0 && status.state == STATE_LOST)
        rc = global_state_check_whole(&status.global, "read", err);
    global_state_release(&status.global);
    if ((rc < 0 && rc != -ENOENT) ||
        (rc = mem_open(cluster, name, &(struct mem_options){ O_RDONLY, .leaves_unflushed = true },
                       &file, err)) < 0)
        return rc;
    if (file) {
        /* A look at a file is no reason to give it the first node's memory. */
        file->passing = true;
        return close_after(file, copy_out(file, -1, name, out, err), err);
    }
    weir_warn("%s", err->text);
    int fd = open(name, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return weir_fail_errno(err, -errno, name, "open");
    rc = copy_out(NULL, fd, name, out, err);
    close(fd);
    return rc;
}

static int protect_anew(struct mem_file *file, enum redundancy kind, struct weir_error *err)
{
    struct global_state global;
    int rc = global_state_take(file->cluster, file->ticket, WITH_HOLDINGS, &global, err);

    global.head.redundancy = kind;
    global.head.revision++;
    if (rc == 0 &&
        (rc = global_state_tidy(&global, file->cluster, file->ticket, DROPS_PARITY, err)) == 0 &&
        (rc = redundancy_protect(file, &global, kind, err)) == 0)
        rc = global_state_announce(file->cluster, mem_request(file, OP_COMMIT), &global.head, NULL,
                                   NULL, err);
    global_state_release(&global);
    return rc;
}

int care_rebuild(struct cluster *cluster, const char *name, enum redundancy wanted,
                 struct weir_error *err)
{
    struct mem_options options = { O_WRONLY, .writeback = WRITEBACK_NEVER, .keeps_bytes = true,
                                   .leaves_unflushed = true };
    struct status status;
    struct mem_file *file;
    int rc = status_take(cluster, name, true, &status, err);
    enum redundancy kind = wanted != REDUNDANCY_NONE ? wanted : status.global.head.redundancy;
    bool done = status.state == STATE_CLEAN || status.state == STATE_STALE ||
                (status.state != STATE_DEGRADED && kind == REDUNDANCY_NONE) ||
                (status.is_protected && kind == status.global.head.redundancy);

    /* With more lost than can be restored, the parity must stay for when the nodes come back. */
    if (rc == 0 && status.state == STATE_LOST)
        rc = global_state_check_whole(&status.global, "rebuild", err);
    else if (rc == 0 && status.state == STATE_INCOMPLETE)
        rc = weir_fail(err, -EIO,
                       "%.240s: cannot rebuild: it is incomplete, as a job died while writing it",
                       name);
    global_state_release(&status.global);
    if (rc < 0 || done || (rc = mem_open(cluster, name, &options, &file, err)) < 0)
        return rc;
    rc = cluster->node_count > 1
             ? protect_anew(file, kind, err)
             : weir_fail(err, -EINVAL, "%.240s: cannot protect it: that takes two nodes", name);
    return close_after(file, rc, err);
}

int care_remove(struct cluster *cluster, const char *name, struct weir_error *err)
{
    struct status status;
    int rc = status_take(cluster, name, false, &status, err);

    global_state_release(&status.global);
    /* A job leaves no fragments unless it is asked to, so a file without any is no mistake. */
    if (rc == -ENOENT && access(name, F_OK) == 0) {
        if (backing_is_partial(name))
            weir_warn("%s: accepting it as it is: " BACKING_PARTIAL_TEXT, name);
        backing_set_partial(name, name, false);
        return 0;
    }
    if (rc < 0 || (rc = mem_remove(cluster, name, false, err)) < 0)
        return rc;
    if (status.is_only_copy)
        weir_warn("%s: dropped %s that were not on disk", name,
                  weir_size_format(status.dirty_bytes).text);
    if (status.is_partial)
        weir_warn("%s: " BACKING_PARTIAL_TEXT "; a second 'weir mem rm' accepts it as it is", name);
    return 0;
}

int care_clean(struct cluster *cluster, struct weir_error *err)
{
    return cluster_ask_all(cluster, (struct request){ .opcode = OP_SWEEP }, NULL, NULL, err);
}

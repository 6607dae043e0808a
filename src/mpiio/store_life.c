#include "mpiio/store_life.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "access/file.h"
#include "common/hash.h"
#include "mem/base/backing.h"
#include "mem/client/store.h"
#include "mpiio/hints.h"
#include "mpiio/lock_trial.h"
#include "mpiio/name.h"
#include "mpiio/runtime.h"
#include "mpiio/shared_pointer_place.h"

static const struct mount_note NO_NOTE;

static unsigned creation_mode(const struct settings *settings)
{
    char *end;
    unsigned long mode = strtoul(settings->file_perm, &end, 8);

    return end == settings->file_perm || *end || mode > 07777 ? 0666 : (unsigned)mode;
}

static struct stripe_wish wish_of(const struct mpi_file *file)
{
    const struct settings *settings = &file->settings;
    bool overstripes = settings->overstriping_factor > 0;

    return (struct stripe_wish){
        settings->striping_unit,
        overstripes ? settings->overstriping_factor : settings->striping_factor,
        settings->start_iodevice,
        overstripes,
        file->team->size > 1 && !settings->inherits_layout ? file->team->node_count : 0,
    };
}

/* Only rank 0 creates. */
static struct mem_options options_of(const struct mpi_file *file)
{
    const struct settings *settings = &file->settings;
    int flags = file->amode & MPI_MODE_RDONLY   ? O_RDONLY
                : file->amode & MPI_MODE_WRONLY ? O_WRONLY
                                                : O_RDWR;

    if (file->team->rank == 0 && file->amode & MPI_MODE_CREATE)
        flags |= O_CREAT | (file->amode & MPI_MODE_EXCL ? O_EXCL : 0);
    return (struct mem_options){
        flags,
        creation_mode(settings),
        wish_of(file),
        settings->mem_redundancy,
        settings->mem_writeback,
        .round_robin = settings->mem_round_robin,
        .keeps = settings->mem_keep || settings->mem_writeback == WRITEBACK_NEVER,
    };
}

static int open_plain(struct mpi_file *file, const char *path, struct mount_note mount,
                      unsigned lent_mode, struct weir_error *err)
{
    struct mem_options options = options_of(file);
    struct file_extras extras = { file->path, &options.striping, mount };
    const struct settings *settings = &file->settings;

    if (file->team->rank > 0 && !lent_mode && (settings->defer_open || settings->no_independent) &&
        file_store_open(path, options.flags | O_PATH, 0, extras, &file->store, NULL) == 0) {
        /* One open on each node shows whether its locks work, unless that would slow the writer. */
        if (file->team->node_rank > 0 ||
            store_describe(file->store).storage.costs.sole_writer_gain > 1)
            return MPI_SUCCESS;
        store_close(file->store, false, NULL);
        file->store = NULL;
    }
    return error_class(
        file_store_open(path, options.flags, options.mode | lent_mode, extras, &file->store, err));
}

/* What rank 0 finds out for all. */
struct findings {
    uint64_t token;
    int64_t size;
    struct striping striping;
    uint64_t inode;     /* where names can be stale; 0 elsewhere */
    unsigned lent_mode; /* permissions that a new file has only until all have opened it */
    bool untried;
    uint64_t job; /* 0 unless it is a memory file */
    struct mem_ticket ticket;
    uint64_t spelling; /* the key of its absolute name */
};

static int open_in_memory(struct mpi_file *file, const char *path, struct findings *found,
                          struct weir_error *err)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    struct mem_options options = options_of(file);
    struct cluster *cluster = runtime_cluster();

    if (options.writeback == WRITEBACK_ASYNC && !cluster->sees_posix_calls) {
        options.writeback = WRITEBACK_CLOSE;
        if (mpi_file_writable(file) && !atomic_flag_test_and_set(&warned))
            weir_warn("writing back at close: async needs every rank under 'weir run', with --mem "
                      "or a WEIR_MEM variable");
    }
    int rc = mem_store_open(cluster, path, &options, &found->ticket, &file->store, err);

    if (rc == MEM_USE_DISK && err->text[0])
        weir_warn("%s", err->text);
    if (rc == 0) {
        found->job = cluster->options.job;
        found->spelling = backing_key(file->path);
    }
    return rc;
}

/* A job with memory files may have died while it wrote this file back. */
static int open_on_disk(struct mpi_file *file, const char *path, struct findings *found,
                        struct weir_error *err)
{
    unsigned lacking = ~creation_mode(&file->settings) & (S_IRUSR | S_IWUSR);

    if (lacking && file->amode & MPI_MODE_CREATE && access(path, F_OK) < 0)
        found->lent_mode = lacking;
    int class = open_plain(file, path, NO_NOTE, found->lent_mode, err);

    if (class == MPI_SUCCESS && backing_is_partial(path)) {
        weir_warn("%s: " BACKING_PARTIAL_TEXT "; 'weir mem flush' on that job's nodes finishes it",
                  path);
        if (file->amode & MPI_MODE_CREATE)
            backing_set_partial(path, path, false);
    }
    return class;
}

static int open_first(struct mpi_file *file, const char *path, struct findings *found,
                      struct weir_error *err)
{
    int rc = name_is_in_memory(file->name, &file->settings) ? open_in_memory(file, path, found, err)
                                                            : MEM_USE_DISK;

    rc = rc == MEM_USE_DISK ? open_on_disk(file, path, found, err) : error_class(rc);
    if (rc != MPI_SUCCESS)
        return rc;
    found->token = weir_random();
    struct store_traits traits = store_describe(file->store);

    found->untried = traits.untried && !file->settings.no_locks;
    found->inode = traits.stale_names ? traits.id.inode : 0;
    if (file->store->ops->get_striping)
        file->store->ops->get_striping(file->store, &found->striping);
    return file->amode & MPI_MODE_APPEND ? mpi_file_get_size(file, &found->size, err) : MPI_SUCCESS;
}

/* A node's first rank opens the file, and finds out about the mount. The others of a Lustre client
 * then share its open, with no request of their own. */
static int open_by_node(struct mpi_file *file, const char *path, unsigned lent_mode,
                        struct weir_error *err)
{
    bool leads = file->team->node_rank == 0;
    int class =
        leads && !file->store ? open_plain(file, path, NO_NOTE, lent_mode, err) : MPI_SUCCESS;
    struct mount_note mount = file->store ? store_describe(file->store).mount : NO_NOTE;
    int64_t note[] = { mount.device, mount.row, mount.locks };

    team_node_max(file->team, note, 3);
    return leads ? class
                 : open_plain(file, path, (struct mount_note){ note[0], note[1], note[2] },
                              lent_mode, err);
}

/* A symbolic link, or a folder that changed twice within a tick, can escape the refresh. */
static int check_inode(const struct mpi_file *file, const struct findings *found,
                       struct weir_error *err)
{
    struct store_traits traits = store_describe(file->store);

    if (found->inode && traits.stale_names && traits.id.inode != found->inode)
        return weir_fail(err, MPI_ERR_BAD_FILE,
                         "%.200s: this node's NFS client takes the name for another file than "
                         "rank 0's does; try again, or mount with lookupcache=none",
                         file->path);
    return MPI_SUCCESS;
}

static int join_in_memory(struct mpi_file *file, const char *path, const struct findings *found,
                          struct weir_error *err)
{
    struct mem_options options = options_of(file);
    char resolved[PATH_MAX];

    store_close(file->store, false, NULL);
    file->store = NULL;
    if (found->job != runtime_cluster()->options.job)
        return weir_fail(err, MPI_ERR_UNSUPPORTED_OPERATION,
                         "the ranks of a memory file must come from one mpiexec; if they do, give "
                         "'weir run' the flag --mem GLOB");
    if (backing_key(file->path) != found->spelling &&
        (backing_resolve(path, resolved, NULL) < 0 || backing_key(resolved) != found->ticket.key))
        return weir_fail(err, MPI_ERR_NO_SUCH_FILE, "%.240s: it is not the memory file of rank 0",
                         path);
    return error_class(
        mem_store_join(runtime_cluster(), found->ticket, &options, &file->store, err));
}

/* Every plain file gets one, so that each open sees what another holds. */
static int add_buffer(struct mpi_file *file, struct weir_error *err)
{
    file->base = file->store;
    if (store_describe(file->base).in_memory)
        return MPI_SUCCESS;
    struct store *buffer = buffer_create(file->base, &file->gate);

    file->store = buffer ? buffer : file->base;
    return buffer ? MPI_SUCCESS : error_no_memory(err);
}

static void take_back_mode(const char *path, unsigned lent_mode)
{
    struct stat status;

    if (stat(path, &status) == 0)
        chmod(path, status.st_mode & ALLPERMS & ~lent_mode);
}

int store_open_together(struct mpi_file *file, const char *path, struct weir_error *err)
{
    const struct team *team = file->team;
    struct findings found = { 0 };
    char *folder = NULL;
    int rc = team->rank == 0 ? open_first(file, path, &found, err) : MPI_SUCCESS;

    /* A file that exists need not wait for rank 0. If this fails, the second try says why. */
    if (team->rank != 0 && team->node_rank == 0 && !(file->amode & MPI_MODE_CREATE) &&
        !name_is_in_memory(file->name, &file->settings))
        open_plain(file, path, NO_NOTE, 0, NULL);
    if ((rc = team_agree(team, rc, NULL, 0, err)) != MPI_SUCCESS)
        return rc;
    team_broadcast(team, &found, sizeof(found), 0);
    if (!found.job)
        rc = open_by_node(file, path, found.lent_mode, err);
    else if (team->rank != 0)
        rc = join_in_memory(file, path, &found, err);
    if (rc == MPI_SUCCESS && (rc = check_inode(file, &found, err)) == MPI_SUCCESS)
        rc = add_buffer(file, err);
    if (rc == MPI_SUCCESS && team->node_count > 1 && !file->store->ops->take_latch)
        rc = pointer_place_find_folder(file, &folder, err);
    rc = team_agree(team, rc, NULL, 0, err);
    if (team->rank == 0 && found.lent_mode)
        take_back_mode(path, found.lent_mode);
    if (rc == MPI_SUCCESS) {
        file->proven = found.untried && team->node_count > 1 && mpi_file_writable(file) &&
                       lock_trial_passes(team, folder, found.token);
        file->striping = found.striping;
        file->pointer = found.size;
        shared_pointer_reset(&file->shared, found.size);
        hints_share(file);
        if (file->all_meet && (file->meeting.team = team_second(file->team)))
            hints_configure_store(file);
        store_invalidate(file->store);
        rc = team_agree(team, pointer_place_settle(file, folder, found.token, err), NULL, 0, err);
    }
    free(folder);
    return rc;
}

/* Keeps the first failure, and its sentence. */
static int then(int class, int (*step)(struct store *, struct weir_error *), struct store *store,
                struct weir_error *err)
{
    return class == MPI_SUCCESS ? error_class(step(store, err)) : class;
}

/* A sync covers all that its client has written, and is a request to each of the file's servers. So
 * the last writer of a node makes it for the others, once they have flushed. */
static bool syncs_for_node(const struct mpi_file *file, bool wrote)
{
    struct store_traits traits = store_describe(file->store);
    /* An aggregator may have written all that this rank held, so that it never opened the file. */
    bool may_sync = wrote && !traits.deferred;
    int64_t found[] = { -1, INT64_MIN, INT64_MIN };

    if (may_sync) {
        found[0] = file->team->node_rank;
        found[1] = (int64_t)traits.client;
        found[2] = ~found[1];
    }
    team_node_max(file->team, found, 3);
    bool one_client = found[1] == ~found[2];

    return may_sync && (found[0] == file->team->node_rank || !one_client);
}

/* Only nodes that wrote have anything to sync. If none has, rank 0 makes the new file last. */
int store_sync_together(struct mpi_file *file, int class, struct weir_error *err)
{
    struct store *store = file->store;
    bool one_open = store_describe(store).one_open;
    int64_t wrote = atomic_exchange(&file->unsynced, false), any_wrote = wrote;

    int rc = error_class(store_flush(store, class == MPI_SUCCESS ? err : NULL));

    class = class == MPI_SUCCESS ? rc : class;
    if (!one_open && syncs_for_node(file, wrote))
        class = then(class, store->ops->sync, store, err);
    if (wrote && !one_open) {
        /* This gives up the unlocked-writer mark, since the program may lock the file next. */
        store_advise(store, ADVICE_RMW);
        mpi_file_advise_views(file);
    }
    class = team_agree(file->team, class, &any_wrote, 1, err);
    if (one_open || (!any_wrote && !file->ever_synced && mpi_file_writable(file))) {
        if (file->team->rank == 0)
            class = then(class, store->ops->sync, store, err);
        if (one_open)
            team_nap_until_all(file->team);
        class = team_agree(file->team, class, NULL, 0, err);
    }
    if (class == MPI_SUCCESS)
        file->ever_synced = true;
    else if (wrote)
        file->unsynced = true;
    store_invalidate(store);
    return class;
}

static int close_own(struct mpi_file *file, int class, bool removes, struct weir_error *err)
{
    int rc = store_close(file->store, removes, class == MPI_SUCCESS ? err : NULL);

    file->store = NULL;
    return class == MPI_SUCCESS ? error_class(rc) : class;
}

int store_close_together(struct mpi_file *file, int class, struct weir_error *err)
{
    const struct team *team = file->team;
    bool removes = file->amode & MPI_MODE_DELETE_ON_CLOSE;
    bool one_open = store_describe(file->store).one_open, first_closes_last = removes || one_open;
    int64_t pointer_file_used = file->pointer_file.used;
    int rc = error_class(store_flush(file->store, class == MPI_SUCCESS ? err : NULL));

    class = class == MPI_SUCCESS ? rc : class;
    if (file->store->ops->prepare_close && !removes && mpi_file_writable(file)) {
        class = team_agree(team, class, NULL, 0, err);
        file->store->ops->prepare_close(file->store);
    }
    if (team->rank != 0 || !first_closes_last)
        class = close_own(file, class, false, err);
    class = team_agree(team, class, &pointer_file_used, 1, err);
    pointer_file_release(&file->pointer_file, pointer_file_used && team->rank == 0);
    if (!first_closes_last)
        return class;
    class = close_own(file, class, removes, err);
    if (one_open && mpi_file_writable(file))
        team_nap_until_all(team);
    return team_agree(team, class, NULL, 0, err);
}

int store_delete(const char *name, const char *path, const struct settings *settings,
                 struct weir_error *err)
{
    if (name_is_in_memory(name, settings))
        return error_class(mem_remove(runtime_cluster(), path, true, err));
    return error_class(unlink(path) < 0 ? weir_fail_errno(err, -errno, path, "delete") : 0);
}

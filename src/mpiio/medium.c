#include "mpiio/medium.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <unistd.h>

#include "mem/base/home.h"
#include "mpiio/hints.h"
#include "mpiio/name.h"
#include "mpiio/runtime.h"

static atomic_bool pnetcdf_wrapped;

static unsigned creation_mode(const struct settings *settings)
{
    char *end;
    unsigned long mode = strtoul(settings->file_perm, &end, 8);

    return end == settings->file_perm || *end || mode > 07777 ? 0666 : (unsigned)mode;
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
        { settings->striping_unit, settings->striping_factor, settings->start_iodevice },
        settings->mem_redundancy,
        settings->mem_writeback,
        .round_robin = settings->mem_round_robin,
    };
}

static int open_data(struct mpi_file *file, const char *path, struct weir_error *err)
{
    struct mem_options options = options_of(file);

    return error_class(
        file_open(path, options.flags, options.mode, &options.striping, &file->data, err));
}

/* What rank 0 finds out for all. */
struct findings {
    uint64_t token;
    int64_t size;
    struct striping striping;
    uint64_t job; /* 0 unless it is a memory file */
    struct mem_ticket ticket;
    uint64_t spelling; /* the key of its absolute name */
};

static int open_first(struct mpi_file *file, const char *path, struct findings *found,
                      struct weir_error *err)
{
    struct mem_options options = options_of(file);
    int rc = MEM_USE_HOME;

    if (name_is_in_memory(file->name, &file->settings) &&
        (rc = mem_open(runtime_cluster(), path, &options, &file->memory, err)) == MEM_USE_HOME)
        weir_warn("%s", err->text);
    rc = rc == MEM_USE_HOME ? open_data(file, path, err) : error_class(rc);
    if (rc != MPI_SUCCESS)
        return rc;
    found->token = cluster_random();
    if (file->memory) {
        found->job = runtime_cluster()->options.job;
        found->ticket = mem_ticket(file->memory);
        found->spelling = home_key(file->path);
    } else {
        file_get_striping(file->data, &found->striping);
    }
    return file->amode & MPI_MODE_APPEND ? medium_get_size(file, &found->size, err) : MPI_SUCCESS;
}

static int open_other(struct mpi_file *file, const char *path, const struct findings *found,
                      struct weir_error *err)
{
    struct mem_options options = options_of(file);
    char resolved[PATH_MAX];

    if (!found->job)
        return open_data(file, path, err);
    if (found->job != runtime_cluster()->options.job)
        return weir_fail(err, MPI_ERR_UNSUPPORTED_OPERATION,
                         "the ranks of a memory file must come from one MPI_COMM_WORLD");
    if (home_key(file->path) != found->spelling &&
        (home_resolve(path, resolved, NULL) < 0 || home_key(resolved) != found->ticket.key))
        return weir_fail(err, MPI_ERR_NO_SUCH_FILE, "%.240s: it is not the memory file of rank 0",
                         path);
    return error_class(mem_join(runtime_cluster(), found->ticket, &options, &file->memory, err));
}

static int place_pointer_file(struct mpi_file *file, uint64_t token, struct weir_error *err)
{
    if (file->memory) {
        pointer_file_init_latch(&file->pointer_file,
                                file->team->size > 1 ? runtime_cluster() : NULL, token);
        return MPI_SUCCESS;
    }
    if (file->team->node_count == 1)
        return pointer_file_init(&file->pointer_file, file->team->size > 1 ? "/dev/shm" : NULL,
                                 token, true, err);
    /* Ranks may reach one file through different links. */
    char *real = realpath(file->path, NULL);
    int rc = real
                 ? pointer_file_init(&file->pointer_file, dirname(real), token, file->all_lock, err)
                 : error_class(weir_fail_errno(err, -errno, file->path, "resolve the path"));

    free(real);
    return rc;
}

int medium_open(struct mpi_file *file, const char *path, struct weir_error *err)
{
    const struct team *team = file->team;
    struct findings found = { 0 };
    int rc = team->rank == 0 ? open_first(file, path, &found, err) : MPI_SUCCESS;

    if ((rc = team_agree(team, rc, NULL, 0, err)) != MPI_SUCCESS)
        return rc;
    team_broadcast(team, &found, sizeof(found), 0);
    if (team->rank != 0)
        rc = open_other(file, path, &found, err);
    if ((rc = team_agree(team, rc, NULL, 0, err)) != MPI_SUCCESS)
        return rc;
    if (file->memory)
        mem_set_share(file->memory, (double)team->rank / team->size);
    file->striping = found.striping;
    file->pointer = found.size;
    file->shared.pointer_file = &file->pointer_file;
    shared_pointer_reset(&file->shared, found.size);
    hints_share(file);
    return team_agree(team, place_pointer_file(file, found.token, err), NULL, 0, err);
}

void medium_note_pnetcdf_wrapped(void)
{
    pnetcdf_wrapped = true;
}

/* A PnetCDF that is linked statically, or loaded late, would miss the file at its next open. */
static int close_memory(struct mpi_file *file, struct weir_error *err)
{
    char magic[3] = "";
    int64_t done;

    if (!pnetcdf_wrapped && mpi_file_writable(file) &&
        mem_peek(file->memory, magic, sizeof(magic), &done) == 0 &&
        memcmp(magic, "CDF", sizeof(magic)) == 0)
        mem_hasten(file->memory);
    return error_class(mem_close(file->memory, file->amode & MPI_MODE_DELETE_ON_CLOSE, err));
}

int medium_close(struct mpi_file *file, int class, struct weir_error *err)
{
    const struct team *team = file->team;
    bool in_memory = file->memory, removes = file->amode & MPI_MODE_DELETE_ON_CLOSE;
    int64_t pointer_file_used = file->pointer_file.used;
    int rc = error_class(weir_file_close(file->data, class == MPI_SUCCESS ? err : NULL));

    file->data = NULL;
    class = team_agree(team, class == MPI_SUCCESS ? rc : class, &pointer_file_used, 1, err);
    pointer_file_release(&file->pointer_file, pointer_file_used && team->rank == 0);
    if (!in_memory && !removes)
        return class;
    if (in_memory && !removes && mpi_file_writable(file)) {
        mem_prepare_close(file->memory);
        team_agree(team, MPI_SUCCESS, NULL, 0, err);
    }
    rc = MPI_SUCCESS;
    if (team->rank != 0)
        mem_leave(file->memory);
    else if (in_memory)
        rc = close_memory(file, class == MPI_SUCCESS ? err : NULL);
    else if (unlink(file->path) < 0 && errno != ENOENT && class == MPI_SUCCESS)
        rc = error_class(weir_fail_errno(err, -errno, file->path, "delete"));
    file->memory = NULL;
    return team_agree(team, class == MPI_SUCCESS ? rc : class, NULL, 0, err);
}

void medium_abandon(struct mpi_file *file)
{
    weir_file_close(file->data, NULL);
    if (file->memory && file->team->rank == 0)
        mem_close(file->memory, false, NULL);
    else
        mem_leave(file->memory);
}

int medium_sync(struct mpi_file *file, int class, struct weir_error *err)
{
    if (file->memory && (class = team_agree(file->team, class, NULL, 0, err)) == MPI_SUCCESS &&
        file->team->rank == 0)
        class = error_class(mem_sync(file->memory, err));
    else if (!file->memory && class == MPI_SUCCESS && mpi_file_writable(file))
        class = error_class(weir_file_sync(file->data, err));
    return team_agree(file->team, class, NULL, 0, err);
}

int medium_delete(const char *name, const char *path, const struct settings *settings,
                  struct weir_error *err)
{
    if (name_is_in_memory(name, settings))
        return error_class(mem_remove(runtime_cluster(), path, true, err));
    return error_class(unlink(path) < 0 ? weir_fail_errno(err, -errno, path, "delete") : 0);
}

struct filesystem medium_traits(const struct mpi_file *file)
{
    return file->memory ? (struct filesystem){ .name = "memory", .maps = true }
                        : file_filesystem(file->data);
}

int medium_get_size(struct mpi_file *file, int64_t *size, struct weir_error *err)
{
    return error_class(file->memory ? mem_get_size(file->memory, size, err)
                                    : file_get_size(file->data, size, err));
}

int medium_set_size(struct mpi_file *file, int64_t size, struct weir_error *err)
{
    return error_class(file->memory ? mem_set_size(file->memory, size, err)
                                    : file_set_size(file->data, size, err));
}

int medium_preallocate(struct mpi_file *file, int64_t size, struct weir_error *err)
{
    return error_class(file->memory ? mem_preallocate(file->memory, size, err)
                                    : file_preallocate(file->data, size, err));
}

void medium_advise(struct mpi_file *file, enum write_advice advice)
{
    if (file->data)
        file_advise(file->data, advice);
}

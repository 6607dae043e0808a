#include "mpiio/shared_pointer_place.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "access/fs/filesystem.h"

#define NODE_FOLDER "/dev/shm"

int pointer_place_find_folder(const struct mpi_file *file, char **folder, struct weir_error *err)
{
    char *real = realpath(file->path, NULL);

    if (!real)
        return error_class(weir_fail_errno(err, -errno, file->path, "resolve the path"));
    *folder = strdup(dirname(real));
    free(real);
    return *folder ? MPI_SUCCESS : error_no_memory(err);
}

struct substitute {
    char folder[PATH_MAX]; /* empty: there is none */
    bool has_locks, stale_pages;
};

/* On a node's own disk, each node would have a pointer of its own. */
static void find_substitute(const struct team *team, struct substitute *found)
{
    const char *const candidates[] = { ".", getenv("SCRATCH"), getenv("HOME"), NODE_FOLDER };

    for (size_t i = 0; i < sizeof(candidates) / sizeof(*candidates); i++) {
        if (!candidates[i] || eaccess(candidates[i], W_OK) < 0)
            continue;
        struct filesystem traits = filesystem_of_folder(candidates[i]);

        if ((team->one_host || !filesystem_may_be_local(&traits)) &&
            realpath(candidates[i], found->folder)) {
            found->has_locks = traits.locks;
            found->stale_pages = traits.coherence == FRESH_PAST_CACHE;
            return;
        }
    }
    found->folder[0] = '\0';
}

int pointer_place_settle(struct mpi_file *file, const char *folder, uint64_t token,
                         struct weir_error *err)
{
    const struct team *team = file->team;
    struct pointer_file_place place = { .token = token, .has_locks = true };
    struct substitute substitute = { .has_locks = false };

    if (team->size > 1 && file->store->ops->take_latch) {
        place.store = file->store;
    } else if (folder) {
        int closed = team->rank == 0 && eaccess(folder, W_OK) < 0;

        if (closed)
            find_substitute(team, &substitute);
        team_broadcast(team, &closed, sizeof(closed), 0);
        if (closed)
            team_broadcast(team, &substitute, sizeof(substitute), 0);
        place.folder = folder;
        place.has_locks = file->all_lock;
        place.stale_pages = store_describe(file->store).stale_pages;
    } else if (team->size > 1) {
        place.folder = NODE_FOLDER;
    }
    if (substitute.folder[0]) {
        place.folder = substitute.folder;
        place.has_locks = substitute.has_locks;
        place.stale_pages = substitute.stale_pages;
    }
    file->shared.pointer_file = &file->pointer_file;
    return pointer_file_init(&file->pointer_file, &place, err);
}

#include "tune/daemon/jobs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "common/fail.h"
#include "tune/daemon/state.h"

#define CONFIRMATION "restored"

static const char *const PREFIXES[JOB_MARKS] = { "running.", "paused." };

bool jobs_id_is_valid(const char *id)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-+:@[]";

    return *id && strlen(id) < JOB_ID_BYTES && !id[strspn(id, allowed)];
}

static const char *id_of(const char *name, enum job_mark mark)
{
    size_t length = strlen(PREFIXES[mark]);

    return strncmp(name, PREFIXES[mark], length) == 0 ? name + length : NULL;
}

static int by_id(const struct dirent **a, const struct dirent **b)
{
    return strverscmp(strchrnul((*a)->d_name, '.'), strchrnul((*b)->d_name, '.'));
}

/* A list that is full leaves further ones out. */
static void append(char list[JOB_LIST_BYTES], const char *id)
{
    size_t length = strlen(list);
    const char *last = strrchr(list, ',');

    if (jobs_id_is_valid(id) && strcmp(last ? last + 1 : list, id) != 0 &&
        length + strlen(id) + 2 <= JOB_LIST_BYTES)
        snprintf(list + length, JOB_LIST_BYTES - length, "%s%s", length ? "," : "", id);
}

struct jobs jobs_read(const char *root)
{
    char *folder = state_path(root, "");
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, by_id);
    struct jobs jobs = { 0 };

    for (int i = 0; i < count; i++) {
        const char *running = id_of(entries[i]->d_name, JOB_RUNNING);
        const char *paused = id_of(entries[i]->d_name, JOB_PAUSED);

        if (running || paused)
            append(jobs.ids[JOB_RUNNING], running ? running : paused);
        if (paused)
            append(jobs.ids[JOB_PAUSED], paused);
        jobs.paused |= paused != NULL;
        jobs.paused_by_hand |= paused && !*paused;
        free(entries[i]);
    }
    free(entries);
    free(folder);
    return jobs;
}

static int set_file(const char *root, const char *prefix, const char *id, bool exists,
                    struct weir_error *err)
{
    char *name = weir_print("%s%s", prefix, id), *path = state_path(root, name);
    int rc = exists ? open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600) : unlink(path);

    if (rc < 0 && (exists || errno != ENOENT))
        rc = weir_fail_errno(err, -errno, path, exists ? "create" : "remove");
    else
        rc = exists ? close(rc) : 0;
    free(name);
    free(path);
    return rc;
}

int jobs_mark(const char *root, enum job_mark mark, const char *id, struct weir_error *err)
{
    int rc = state_make_folder(root, err);

    return rc < 0 ? rc : set_file(root, PREFIXES[mark], id, true, err);
}

int jobs_unmark(const char *root, enum job_mark mark, const char *id, struct weir_error *err)
{
    if (id)
        return set_file(root, PREFIXES[mark], id, false, err);
    char *path = state_path(root, "");
    DIR *folder = opendir(path);
    int rc = folder || errno == ENOENT ? 0 : weir_fail_errno(err, -errno, path, "read");

    for (struct dirent *entry; folder && rc == 0 && (entry = readdir(folder));)
        if (id_of(entry->d_name, mark) && *id_of(entry->d_name, mark))
            rc = set_file(root, "", entry->d_name, false, err);
    if (folder)
        closedir(folder);
    free(path);
    return rc;
}

void jobs_confirm_pause(const char *root, bool confirmed)
{
    set_file(root, CONFIRMATION, "", confirmed, NULL);
}

bool jobs_pause_is_confirmed(const char *root)
{
    char *path = state_path(root, CONFIRMATION);
    bool found = access(path, F_OK) == 0;

    free(path);
    return found;
}

#include "logs/store/claim.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/fail.h"
#include "common/hash.h"
#include "common/memory.h"
#include "common/replace.h"
#include "common/thread.h"
#include "common/units.h"

#define FOLDER "collecting"
#define DRAFT_END ".draft"
#define BEAT_NS (200 * MILLISECOND_NS)
#define SILENCE_NS (20 * SECOND_NS)

struct claim {
    int folder_fd, beat_fd;
    const char *path;
    char *beat_name, *draft_name; /* within the folder `collecting` */
    FILE *draft;
    pthread_t thread;
    sem_t released;
    bool beats;
};

/* A file is named PID.TOKEN.HOST. */
struct owner {
    char name[NAME_MAX + 1];
    long pid;
    const char *host;
};

static const char *this_host(char host[HOST_NAME_MAX + 1])
{
    gethostname(host, HOST_NAME_MAX);
    host[HOST_NAME_MAX] = '\0';
    *strchrnul(host, '/') = '\0';
    return host;
}

/* Its size grows, since some file systems keep only whole seconds. */
static void *beat(void *context)
{
    struct claim *claim = context;

    for (struct timespec due; due = weir_timespec(weir_clock_wall_ns() + BEAT_NS),
                              sem_timedwait(&claim->released, &due) < 0;)
        if (write(claim->beat_fd, ".", 1) == 1)
            fdatasync(claim->beat_fd);
    return NULL;
}

/* -1 once it is gone. An open makes NFS ask the server. */
static int64_t beats_of(int fd, const char *name)
{
    int file = openat(fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    int64_t size = file < 0 ? -1 : lseek(file, 0, SEEK_END);

    if (file >= 0)
        close(file);
    return size;
}

static bool is_alive(int fd, const struct owner *owner)
{
    struct timespec nap = weir_timespec(BEAT_NS / 2);
    int64_t first = beats_of(fd, owner->name), now = first, start_ns = weir_clock_ns();
    char host[HOST_NAME_MAX + 1];
    bool is_local = strcmp(owner->host, this_host(host)) == 0;

    while (now >= 0 && now == first && weir_clock_ns() - start_ns < SILENCE_NS &&
           !(is_local && kill((pid_t)owner->pid, 0) < 0 && errno == ESRCH)) {
        nanosleep(&nap, NULL);
        now = beats_of(fd, owner->name);
    }
    return now > first;
}

static bool find_owner(DIR *folder, struct owner *owner)
{
    for (const struct dirent *entry; (entry = readdir(folder));) {
        char *rest;

        snprintf(owner->name, sizeof(owner->name), "%s", entry->d_name);
        owner->pid = strtol(owner->name, &rest, 10);
        if (owner->pid > 0 && *rest == '.' && (rest = strchr(rest + 1, '.')) &&
            !strstr(rest, DRAFT_END)) {
            owner->host = rest + 1;
            return true;
        }
    }
    return false;
}

/* The descriptor stays with the folder that was judged, even if another has taken its name. */
static int break_if_dead(const struct claim *claim, struct weir_error *err)
{
    int fd = openat(claim->folder_fd, FOLDER, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct owner owner;
    int rc = 0;

    if (fd < 0)
        return 0;
    DIR *folder = weir_need(fdopendir(fd));

    if (find_owner(folder, &owner) && is_alive(fd, &owner))
        rc = weir_fail(err, -EBUSY,
                       "%.200s: process %ld on %.64s is collecting into it; run this again when "
                       "that has ended",
                       claim->path, owner.pid, owner.host);
    rewinddir(folder);
    for (const struct dirent *entry; rc == 0 && (entry = readdir(folder));)
        unlinkat(fd, entry->d_name, 0);
    closedir(folder);
    return rc;
}

static int create_in(const struct claim *claim, const char *folder, const char *name)
{
    char *path = weir_print("%s/%s", folder, name);
    int fd = openat(claim->folder_fd, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    free(path);
    return fd;
}

static void remove_own(struct claim *claim, const char *folder)
{
    const char *names[] = { claim->draft_name, claim->beat_name };

    /* NFS would keep an open file under another name. */
    if (claim->draft)
        fclose(claim->draft);
    if (claim->beat_fd >= 0)
        close(claim->beat_fd);
    for (int i = 0; i < WEIR_COUNT_OF(names); i++) {
        char *path = weir_print("%s/%s", folder, names[i]);

        unlinkat(claim->folder_fd, path, 0);
        free(path);
    }
    unlinkat(claim->folder_fd, folder, AT_REMOVEDIR);
    free(claim->beat_name);
    free(claim->draft_name);
    free(claim);
}

static int put_in_place(struct claim *claim, const char *staging, struct weir_error *err)
{
    int draft_fd, rc = 0;

    if (mkdirat(claim->folder_fd, staging, 0700) < 0 ||
        (claim->beat_fd = create_in(claim, staging, claim->beat_name)) < 0 ||
        (draft_fd = create_in(claim, staging, claim->draft_name)) < 0)
        return weir_fail_errno(err, -errno, claim->path, "write");
    claim->draft = weir_need(fdopen(draft_fd, "w"));
    for (int tries = 0;
         rc == 0 && renameat(claim->folder_fd, staging, claim->folder_fd, FOLDER) < 0; tries++)
        rc = (errno == ENOTEMPTY || errno == EEXIST) && tries < 8
                 ? break_if_dead(claim, err)
                 : weir_fail_errno(err, -errno, claim->path, "make the folder " FOLDER " in it");
    return rc;
}

int claim_take(int folder_fd, const char *path, struct claim **out, struct weir_error *err)
{
    struct claim *claim = weir_new(struct claim, 1);
    char host[HOST_NAME_MAX + 1];

    *claim = (struct claim){ folder_fd, -1, .path = path };
    claim->beat_name =
        weir_print("%d.%" PRIx64 ".%s", (int)getpid(), weir_random(), this_host(host));
    claim->draft_name = weir_print("%s" DRAFT_END, claim->beat_name);
    char *staging = weir_print(WEIR_DRAFT_PREFIX "%s", claim->beat_name);
    int rc = put_in_place(claim, staging, err);

    if (rc < 0) {
        remove_own(claim, staging);
    } else {
        sem_init(&claim->released, 0, 0);
        claim->beats = weir_thread_start(beat, claim, &claim->thread);
    }
    free(staging);
    *out = rc < 0 ? NULL : claim;
    return rc;
}

FILE *claim_draft(const struct claim *claim)
{
    return claim->draft;
}

int claim_publish(struct claim *claim, const char *name, struct weir_error *err)
{
    char *draft = weir_print(FOLDER "/%s", claim->draft_name);
    int rc = 0;

    if (fflush(claim->draft) != 0 || fsync(fileno(claim->draft)) < 0 ||
        renameat(claim->folder_fd, draft, claim->folder_fd, name) < 0)
        rc = errno == ENOENT || errno == ESTALE
                 ? weir_fail(err, -EBUSY,
                             "%.200s: another collection took over while this one stood still; "
                             "run it again",
                             claim->path)
                 : weir_fail_errno(err, -errno, claim->path, "write");
    fsync(claim->folder_fd);
    free(draft);
    return rc;
}

void claim_release(struct claim *claim)
{
    if (!claim)
        return;
    sem_post(&claim->released);
    if (claim->beats)
        pthread_join(claim->thread, NULL);
    remove_own(claim, FOLDER);
}

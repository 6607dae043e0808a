#include "logs/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/memory.h"
#include "common/replace.h"

#define MAGIC "weir-logs "
/* DuckDB reads quotes and wildcards in a path, so it is given this one instead of the user's. */
#define PLAIN_PATH "/proc/self/fd/%d"

enum {
    VERSION = 3
};

char *store_path(const struct store *store, const char *name)
{
    return weir_print("%s/%s", store->path, name);
}

/* The version; 0 without the file. */
static long read_format(const char *folder, struct weir_error *err)
{
    char *path = weir_print("%s/format", folder), line[32] = "";
    FILE *stream = fopen(path, "re");
    long version = 0;

    if (!stream && errno != ENOENT)
        version = weir_fail_errno(err, -errno, path, "read");
    else if (stream &&
             (!fgets(line, sizeof(line), stream) || strncmp(line, MAGIC, strlen(MAGIC)) != 0 ||
              (version = strtol(line + strlen(MAGIC), NULL, 10)) < 1))
        version = weir_fail(err, -EINVAL, "%s is not Weir's; choose another folder", path);
    else if (version > VERSION)
        version = weir_fail(err, -ENOTSUP, "%s has format '%.*s'; it needs a newer Weir", folder,
                            (int)strcspn(line, "\n"), line);
    if (stream)
        fclose(stream);
    free(path);
    return version;
}

bool store_exists(const char *path)
{
    long version = read_format(path, NULL);

    return version > 0 || version == -ENOTSUP;
}

/* An older format is read as it is, and becomes the present one before rows are added. */
static int check_format(const struct store *store, bool creates, struct weir_error *err)
{
    long version = read_format(store->path, err);
    struct weir_replacement draft;

    if (version == 0 && !creates)
        return weir_fail(err, -ENOENT, "%s holds no collection; make one with 'weir logs collect'",
                         store->path);
    if (version < 0 || version == VERSION || !creates)
        return version < 0 ? (int)version : 0;
    char *path = store_path(store, "format");
    int rc = weir_replace_begin(&draft, path, err);

    free(path);
    if (rc < 0)
        return rc;
    fprintf(draft.stream, MAGIC "%d\n", VERSION);
    return weir_replace_commit(&draft, true, err);
}

static int make_folders(const char *path)
{
    char *copy = weir_copy(path);
    int rc = 0;

    for (char *slash = copy; *slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(copy, 0700);
    }
    if (mkdir(copy, 0700) < 0 && errno != EEXIST)
        rc = -errno;
    free(copy);
    return rc;
}

static int open_folder(struct store *store, bool creates, int threads, const char *spill_parent,
                       struct weir_error *err)
{
    int rc;

    if ((store->fd = open(store->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return weir_fail_errno(err, -errno, store->path, "open the folder");
    if ((rc = check_format(store, creates, err)) < 0)
        return rc;
    store->db = db_open(threads, spill_parent);
    return db_check(store->db, err);
}

int store_open(struct store *store, const char *path, bool creates, int threads,
               struct weir_error *err)
{
    int rc = creates ? make_folders(path) : 0;

    *store = (struct store){ .path = path, .fd = -1 };
    if (rc < 0)
        return weir_fail_errno(err, rc, path, "make the folder");
    return open_folder(store, creates, threads, weir_temporary_folder(), err);
}

int store_open_temporary(struct store *store, int threads, struct weir_error *err)
{
    *store = (struct store){ .fd = -1 };

    int rc = weir_workplace_open(&store->workplace, err);

    store->path = store->workplace.path;
    return rc < 0 ? rc : open_folder(store, true, threads, store->path, err);
}

void store_close(struct store *store)
{
    db_close(store->db);
    if (store->fd >= 0)
        close(store->fd);
    weir_workplace_close(&store->workplace);
}

int store_check_complete(const struct store *store, struct weir_error *err)
{
    return store_has(store, "runs", NULL)
               ? 0
               : weir_fail(err, -ENOENT,
                           "%s: its collection was cut short; run 'weir logs collect' again",
                           store->path);
}

bool store_has(const struct store *store, const char *table, struct stat *status)
{
    char *name = weir_print("%s.parquet", table);
    bool found = fstatat(store->fd, name, status ? status : &(struct stat){ 0 }, 0) == 0;

    free(name);
    return found;
}

void store_view(struct store *store, const char *table, const char *view)
{
    db_run(store->db, "CREATE OR REPLACE VIEW %s AS FROM read_parquet('" PLAIN_PATH "/%s.parquet')",
           view, store->fd, table);
}

void store_save(struct store *store, const char *table, const char *query)
{
    char *path = weir_print("%s/%s.parquet", store->path, table);

    db_save(store->db, query, path);
    free(path);
}

int store_check(const struct store *store, struct weir_error *err)
{
    struct weir_error cause;
    char plain[32];
    int rc = db_check(store->db, &cause);

    if (rc == 0)
        return 0;
    int length = snprintf(plain, sizeof(plain), PLAIN_PATH, store->fd);
    const char *found = strstr(cause.text, plain);

    if (!found)
        return weir_fail(err, rc, "%s", cause.text);
    return weir_fail(err, rc, "%.*s%s%s; if that file is damaged, delete it and analyze again",
                     (int)(found - cause.text), cause.text, store->path, found + length);
}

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
    VERSION = 1
};

char *store_path(const struct store *store, const char *name)
{
    return weir_print("%s/%s", store->path, name);
}

static int check_format(const struct store *store, bool creates, struct weir_error *err)
{
    char *path = store_path(store, "format"), line[32] = "";
    FILE *stream = fopen(path, "re");
    struct weir_replacement draft;
    int rc = 0;

    if (stream) {
        if (!fgets(line, sizeof(line), stream) || strncmp(line, MAGIC, strlen(MAGIC)) != 0)
            rc = weir_fail(err, -EINVAL, "%s is not Weir's; choose another folder", path);
        else if (strtol(line + strlen(MAGIC), NULL, 10) > VERSION)
            rc = weir_fail(err, -ENOTSUP, "%s has format '%.*s'; it needs a newer Weir",
                           store->path, (int)strcspn(line, "\n"), line);
        fclose(stream);
    } else if (errno != ENOENT) {
        rc = weir_fail_errno(err, -errno, path, "read");
    } else if (!creates) {
        rc = weir_fail(err, -ENOENT, "%s holds no collection; make one with 'weir logs collect'",
                       store->path);
    } else if ((rc = weir_replace_begin(&draft, path, err)) == 0) {
        fprintf(draft.stream, MAGIC "%d\n", VERSION);
        rc = weir_replace_commit(&draft, true, err);
    }
    free(path);
    return rc;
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

int store_open(struct store *store, const char *path, bool creates, int threads,
               struct weir_error *err)
{
    int rc = creates ? make_folders(path) : 0;

    *store = (struct store){ path, -1, NULL };
    if (rc < 0)
        return weir_fail_errno(err, rc, path, "make the folder");
    if ((store->fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return weir_fail_errno(err, -errno, path, "open the folder");
    if ((rc = check_format(store, creates, err)) < 0)
        return rc;
    store->db = db_open(threads);
    return db_check(store->db, err);
}

void store_close(struct store *store)
{
    db_close(store->db);
    if (store->fd >= 0)
        close(store->fd);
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

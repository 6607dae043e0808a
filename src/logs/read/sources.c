#include "logs/read/sources.h"

#include <errno.h>
#include <fts.h>
#include <libgen.h>
#include <stdio.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/memory.h"
#include "logs/read/unpack.h"

struct search {
    const struct stat *skipped;
    source_visitor *visit;
    void *context;
};

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* The last part stays as it is, since a link's name may be the one that Darshan gave. */
static char *absolute(const char *path)
{
    char *for_folder = weir_copy(path), *for_name = weir_copy(path);
    char *folder = realpath(dirname(for_folder), NULL), *result;
    struct stat status;

    if (stat(path, &status) < 0 || !S_ISDIR(status.st_mode) || !(result = realpath(path, NULL)))
        result = folder ? weir_print("%s/%s", folder[1] ? folder : "", basename(for_name))
                        : weir_copy(path);
    free(folder);
    free(for_folder);
    free(for_name);
    return result;
}

static void walk_tree(const struct search *search, const char *path)
{
    char *roots[] = { absolute(path), NULL };
    FTS *tree = weir_need(fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, by_name));

    for (FTSENT *entry; (entry = fts_read(tree));) {
        int kind = entry->fts_info;

        if (kind == FTS_D && entry->fts_level > 0 && entry->fts_dev == search->skipped->st_dev &&
            entry->fts_ino == search->skipped->st_ino)
            fts_set(tree, entry, FTS_SKIP);
        else if (kind == FTS_F || kind == FTS_DEFAULT)
            search->visit(search->context, entry->fts_path, entry->fts_statp, 0);
        else if (kind == FTS_SLNONE || kind == FTS_NS || kind == FTS_DNR || kind == FTS_ERR)
            search->visit(search->context, entry->fts_path, NULL,
                          entry->fts_errno ? entry->fts_errno : ENOENT);
    }
    fts_close(tree);
    free(roots[0]);
}

/* The next line that is neither empty nor a comment, as a path from here or from the list's own
 * folder. NULL at the end. */
static char *next_listed(FILE *list, const char *folder)
{
    char *line = NULL, *path = NULL;
    size_t capacity = 0;

    while (!path && getline(&line, &capacity, list) > 0) {
        char *start = line + (strncmp(line, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
        size_t length = strcspn(start += strspn(start, " \t"), "\r\n");

        start[length] = '\0';
        while (length > 0 && strchr(" \t", start[length - 1]) && access(start, F_OK) < 0)
            start[--length] = '\0';
        if (length > 0 && *start != '#')
            path = *start == '/' || access(start, F_OK) == 0 ? weir_copy(start)
                                                             : weir_print("%s/%s", folder, start);
    }
    free(line);
    return path;
}

/* A list is text that is no log, and names something that exists near its top. */
static bool is_list(FILE *stream, const char *folder)
{
    unsigned char head[DARSHAN_SNIFFED_BYTES];
    struct darshan_bytes start = { head, (int64_t)fread(head, 1, sizeof(head), stream) };
    bool found = false;

    if (darshan_recognise(start) != DARSHAN_FORM_OTHER || unpack_is_container(start) ||
        memchr(head, '\0', start.size))
        return false;
    FILE *top = weir_need(fmemopen(head, start.size, "r"));

    for (char *path; !found && (path = next_listed(top, folder)); free(path))
        found = access(path, F_OK) == 0;
    fclose(top);
    return found && fseek(stream, 0, SEEK_SET) == 0;
}

static void find_under(const struct search *search, const char *path)
{
    struct stat status;
    bool piped = strcmp(path, "-") == 0;
    char *copy = weir_copy(path), *folder = piped ? "." : dirname(copy);
    bool is_file = !piped && stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
    FILE *stream = piped ? stdin : is_file ? fopen(path, "re") : NULL;

    if (stream && (piped || S_ISFIFO(status.st_mode) || is_list(stream, folder)))
        for (char *listed; (listed = next_listed(stream, folder)); free(listed))
            walk_tree(search, listed);
    else
        walk_tree(search, path);
    if (stream && !piped)
        fclose(stream);
    free(copy);
}

int sources_find(char *const *paths, int count, const struct stat *skipped, source_visitor *visit,
                 void *context, struct weir_error *err)
{
    for (int i = 0; i < count; i++)
        if (strcmp(paths[i], "-") != 0 && access(paths[i], F_OK) < 0)
            return weir_fail_errno(err, -errno, paths[i], "read");
    for (int i = 0; i < count; i++)
        find_under(&(struct search){ skipped, visit, context }, paths[i]);
    return 0;
}

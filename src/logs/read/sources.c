#include "logs/read/sources.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/memory.h"
#include "common/same.h"
#include "logs/read/unpack.h"

/* The folders on the way down, which links could lead back into. */
struct trail {
    const struct stat *folder;
    const struct trail *above;
};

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

static bool is_on(const struct trail *trail, const struct stat *folder)
{
    while (trail && !weir_same_inode(trail->folder, folder))
        trail = trail->above;
    return trail != NULL;
}

static void walk(const struct source_search *search, const char *path, unsigned char type,
                 const struct trail *trail);

/* Returns an errno. */
static int walk_folder(const struct source_search *search, const char *path,
                       const struct trail *trail)
{
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, alphasort);

    if (count < 0)
        return errno;
    for (int i = 0; i < count; free(entries[i++])) {
        const char *name = entries[i]->d_name;
        char *inner = weir_print("%s/%s", path[1] ? path : "", name);

        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            walk(search, inner, entries[i]->d_type, trail);
        free(inner);
    }
    free(entries);
    return 0;
}

/* Another rank's file is not even looked at: on Lustre each look is a call to the servers. */
static void walk(const struct source_search *search, const char *path, unsigned char type,
                 const struct trail *trail)
{
    bool wanted = search->wants(search->context, path);
    struct stat status;

    if (!wanted && type == DT_REG)
        return;
    int error = stat(path, &status) < 0 ? errno : 0;

    if (!error && S_ISDIR(status.st_mode)) {
        const struct trail start = { search->skipped, NULL };

        if (is_on(trail, &status) ||
            !(error =
                  walk_folder(search, path, &(struct trail){ &status, trail ? trail : &start })))
            return;
    }
    if (wanted)
        search->visit(search->context, path, &status, error);
}

static void walk_tree(const struct source_search *search, const char *path)
{
    char *root = absolute(path);

    walk(search, root, DT_UNKNOWN, NULL);
    free(root);
}

/* Up to a line's end or a NUL, as find -print0 writes. Returns false at the end of the list. */
static bool read_entry(FILE *list, char entry[PATH_MAX])
{
    int length = 0, c;

    while ((c = getc(list)) != EOF && c != '\n' && c != '\r' && c != '\0')
        if (length < PATH_MAX - 1)
            entry[length++] = (char)c;
    entry[length] = '\0';
    return c != EOF || length > 0;
}

/* The next entry that is neither empty nor a comment, as a path from here or from the list's own
 * folder. NULL at the end. */
static char *next_listed(FILE *list, const char *folder)
{
    char entry[PATH_MAX];

    while (read_entry(list, entry)) {
        char *start = entry + (strncmp(entry, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
        size_t length = strlen(start += strspn(start, " \t"));

        while (length > 0 && strchr(" \t", start[length - 1]) && access(start, F_OK) < 0)
            start[--length] = '\0';
        if (length > 0 && *start != '#')
            return *start == '/' || access(start, F_OK) == 0 ? weir_copy(start)
                                                             : weir_print("%s/%s", folder, start);
    }
    return NULL;
}

/* A list is no log, has no control characters but those that end entries, and near its top names
 * something that exists or is called a log. */
static bool is_list(FILE *stream, const char *folder)
{
    unsigned char head[DARSHAN_SNIFFED_BYTES];
    struct darshan_bytes start = { head, (int64_t)fread(head, 1, sizeof(head), stream) };
    bool found = false;

    if (darshan_recognise(start) != DARSHAN_FORM_OTHER || unpack_is_container(start))
        return false;
    for (int64_t i = 1; i < start.size; i++)
        if (head[i] < ' ' && (head[i] ? !strchr("\t\n\r", head[i]) : head[i - 1] < ' ' || i < 4))
            return false;
    FILE *top = weir_need(fmemopen(head, start.size, "r"));

    for (char *path; !found && (path = next_listed(top, folder)); free(path))
        found = access(path, F_OK) == 0 || fnmatch("*.darshan", path, 0) == 0;
    fclose(top);
    return found && fseek(stream, 0, SEEK_SET) == 0;
}

/* Its NULs would end an entry at every letter, and one of those is "/". */
static bool is_utf16(FILE *stream)
{
    return ungetc(getc(stream), stream) >= 0xfe;
}

static int find_under(const struct source_search *search, const char *path, struct weir_error *err)
{
    struct stat status;
    bool piped = strcmp(path, "-") == 0;
    char *copy = weir_copy(path), *folder = piped ? "." : dirname(copy);
    bool is_file = !piped && stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
    FILE *stream = piped ? stdin : is_file ? fopen(path, "re") : NULL;
    int rc = 0;

    if (!stream || !(piped || S_ISFIFO(status.st_mode) || is_list(stream, folder)))
        walk_tree(search, path);
    else if (is_utf16(stream))
        rc = weir_fail(err, -EILSEQ, "%.240s: the list is UTF-16; save it as UTF-8", path);
    else
        for (char *listed; (listed = next_listed(stream, folder)); free(listed))
            walk_tree(search, listed);
    if (stream && !piped)
        fclose(stream);
    free(copy);
    return rc;
}

int sources_find(char *const *paths, int count, const struct source_search *search,
                 struct weir_error *err)
{
    int rc = 0;

    for (int i = 0; i < count; i++) {
        struct stat status = { .st_mode = S_IFIFO };

        if (strcmp(paths[i], "-") != 0 && stat(paths[i], &status) < 0)
            return weir_fail_errno(err, -errno, paths[i], "read");
        if (search->shared && S_ISFIFO(status.st_mode))
            return weir_fail(err, -ESPIPE,
                             "%s: a pipe reaches only one rank; save the list in a file", paths[i]);
    }
    for (int i = 0; i < count && rc == 0; i++)
        rc = find_under(search, paths[i], err);
    return rc;
}

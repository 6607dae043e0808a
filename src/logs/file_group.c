#include "logs/file_group.h"

#include <ctype.h>

#include "common/memory.h"
#include "logs/run.h"

#define GROUP(field) TABLE_COLUMN(struct file_group, field)
#define PAIR(field) TABLE_PAIR(struct file_group, field)

/* clang-format off */
/* They are stored by position, so a new one goes last. */
const struct column file_group_columns[] = {
    GROUP(pattern), GROUP(first_name), GROUP(last_name), GROUP(mount), GROUP(fs_type),
    GROUP(files), GROUP(shared_files), GROUP(ranks), GROUP(size), GROUP(stripes), PAIR(bytes),
    PAIR(independent_calls), PAIR(collective_calls), GROUP(syncs), GROUP(views),
    GROUP(bytes_read_back), PAIR(posix_bytes), PAIR(posix_calls), GROUP(seconds),
    GROUP(posix_seconds), { .name = "" },
};
/* clang-format on */

/* Where the digits start that belong to a kind of file, as in .h5 and .nc4. */
static const char *extension_of(const char *name)
{
    const char *dot = strrchr(name, '.');

    return dot && isalpha((unsigned char)dot[1]) && strlen(dot) <= sizeof("hdf5") &&
                   !strchr(dot, '/')
               ? dot
               : name + strlen(name);
}

char file_group_literal(char letter)
{
    return (char)(strchr("*#[]()\\", letter) ? '?' : letter);
}

char *file_group_pattern(const char *name)
{
    const char *extension = extension_of(name);
    char *pattern = weir_copy(name), *end = pattern;

    for (const char *at = name; *at; at++) {
        if (*at == ' ' && (at == name || !at[1]))
            *end++ = '?';
        else if (at >= extension || !isdigit((unsigned char)*at))
            *end++ = file_group_literal(*at);
        else if (end == pattern || end[-1] != '#')
            *end++ = '#';
    }
    *end = '\0';
    return pattern;
}

void file_group_view(struct db *db)
{
    packed_view(db, "file_groups", file_group_columns, "packed_groups",
                "file, app, uid, jobid, nprocs, start_time, end_time, run_seconds",
                "FROM runs WHERE " RUN_COUNTS);
}

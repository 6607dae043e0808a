#include "logs/file_group.h"

#include <ctype.h>
#include <inttypes.h>

#include "common/memory.h"
#include "logs/run.h"

#define GROUP(field) TABLE_COLUMN(struct file_group, field)
/* clang-format off */
#define PAIR(field)                                                                                \
    { "read_" #field, COLUMN_NUMBER, offsetof(struct file_group, field) },                         \
    { "write_" #field, COLUMN_NUMBER, offsetof(struct file_group, field) + sizeof(int64_t) }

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

void file_group_pack(FILE *out, const struct file_group *group)
{
    for (const struct column *c = file_group_columns; c->name[0]; c++) {
        const void *field = (const char *)group + c->offset;

        if (c->type == COLUMN_TEXT && *(char *const *)field)
            fputs(*(char *const *)field, out);
        else if (c->type == COLUMN_REAL)
            fprintf(out, "%.6g", *(const double *)field);
        else if (c->type == COLUMN_NUMBER && *(const int64_t *)field >= 0)
            fprintf(out, "%" PRId64, *(const int64_t *)field);
        putc(c[1].name[0] ? '\t' : '\n', out);
    }
}

void file_group_view(struct db *db)
{
    char *list = NULL;
    size_t length;
    FILE *out = weir_need(open_memstream(&list, &length));

    for (const struct column *c = file_group_columns; c->name[0]; c++)
        fprintf(out, ", nullif(fields[%d], '')::%s AS %s", (int)(c - file_group_columns) + 1,
                table_type_name(c->type), c->name);
    weir_need(fclose(out) == 0 ? list : NULL);
    db_run(db,
           "CREATE OR REPLACE VIEW file_groups AS SELECT * EXCLUDE (fields) %s FROM ("
           "    SELECT file, app, uid, jobid, nprocs, start_time, end_time, run_seconds, "
           "    string_split(unnest(string_split(rtrim(packed_groups, chr(10)), chr(10))), chr(9)) "
           "    AS fields FROM runs WHERE packed_groups <> '' AND " RUN_COUNTS ")",
           list);
    free(list);
}

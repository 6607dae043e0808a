#include "tune/samples.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "common/fail.h"

const char *samples_column_name(int column)
{
    static const char *const first[] = { SAMPLES_MAGIC SAMPLES_VERSION, "workload", "way" };

    return column < COLUMN_FEATURES ? first[column]
           : column < COLUMN_RATIO  ? feature_names[column - COLUMN_FEATURES]
                                    : "ratio";
}

static bool is_our_header(char *line)
{
    line += strspn(line, "\xef\xbb\xbf");
    for (int column = 0; column < COLUMNS; column++) {
        const char *name = strtok_r(column ? NULL : line, ",\"\r\n", &line);

        if (!name || strcmp(name, samples_column_name(column)) != 0)
            return false;
    }
    return !line[strspn(line, "\r\n")];
}

/* A row that a crash cut short must not swallow the next. */
static bool prepare_to_append(FILE *stream)
{
    char line[1024];

    if (fseek(stream, 0, SEEK_SET) < 0 || !fgets(line, sizeof(line), stream) ||
        !is_our_header(line))
        return false;
    bool ends_line = fseek(stream, -1, SEEK_END) == 0 && getc(stream) == '\n';

    fseek(stream, 0, SEEK_END);
    fputs(ends_line ? "" : "\n", stream);
    return true;
}

int samples_open(struct sample_file *file, const char *path, struct weir_error *err)
{
    FILE *stream = fopen(path, "a+e");
    int rc = 0;

    if (!stream)
        return weir_fail_errno(err, -errno, path, "write");
    if (lseek(fileno(stream), 0, SEEK_END) <= 0)
        for (int column = 0; column < COLUMNS; column++)
            fprintf(stream, "%s%c", samples_column_name(column), column + 1 < COLUMNS ? ',' : '\n');
    else if (!prepare_to_append(stream))
        rc = weir_fail(
            err, -EINVAL,
            "%.200s: its columns are not those that this release writes; name a new file", path);
    if (rc == 0 && fflush(stream) != 0)
        rc = weir_fail_errno(err, -errno, path, "write");
    if (rc < 0)
        fclose(stream);
    *file = (struct sample_file){ rc < 0 ? NULL : stream, .path = path };
    return rc;
}

void samples_put(struct sample_file *file, const char *collection, int64_t number,
                 const char *workload, const struct sample *sample)
{
    fprintf(file->stream, "%s-%" PRId64 ",%s,%s,", collection, number, workload,
            way_names[sample->features.way]);
    for (int i = 0; i < FEATURES; i++)
        fprintf(file->stream, "%.4g,", sample->features.of[i]);
    fprintf(file->stream, "%.4g\n", sample->ratio);
    if (fflush(file->stream) == 0)
        file->written++;
    else if (!file->error)
        file->error = -errno;
}

int samples_close(struct sample_file *file, struct weir_error *err)
{
    if (file->stream && fclose(file->stream) != 0 && !file->error)
        file->error = -errno;
    file->stream = NULL;
    return file->error ? weir_fail_errno(err, file->error, file->path, "write") : 0;
}

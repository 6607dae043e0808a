#include "tune/learn/samples.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/hash.h"
#include "common/load.h"
#include "common/units.h"

/* The first column's name is the magic and the version, so that the file is plain CSV. */
#define MAGIC "weir_tune_run_v"
#define LARGEST_BYTES GIB

enum {
    VERSION = 1,
    COLUMN_RUN = 0,
    COLUMN_WAY = 2,
    COLUMN_FEATURES,
    COLUMN_RATIO = COLUMN_FEATURES + FEATURES,
    COLUMNS,
    HELD_OUT_EVERY = 5
};

/* Gives the count, which may exceed COLUMNS. No cell holds a comma. */
static int split(char *line, char *cells[COLUMNS])
{
    int count = 0;

    for (char *cell; (cell = strsep(&line, ",")); count++) {
        size_t length = strlen(cell += strspn(cell, " \t\""));

        while (length > 0 && strchr(" \t\"\r\n", cell[length - 1]))
            cell[--length] = '\0';
        if (count < COLUMNS)
            cells[count] = cell;
    }
    return count;
}

static int check_header(char *line, const char *path, struct weir_error *err)
{
    char *cells[COLUMNS] = { "" };
    int count = split(line, cells);

    if (strncmp(*cells, MAGIC, strlen(MAGIC)) != 0)
        return weir_fail(err, -EINVAL, "%.200s: not samples of weir tune", path);
    if (strtol(*cells + strlen(MAGIC), NULL, 10) > VERSION)
        return weir_fail(err, -ENOTSUP, "%.200s: samples of version %.9s, from a newer Weir", path,
                         *cells + strlen(MAGIC));
    for (int i = 0; i < FEATURES; i++)
        if (count != COLUMNS || strcmp(cells[COLUMN_FEATURES + i], feature_names[i]) != 0)
            return weir_fail(err, -EINVAL, "%.200s: columns were added, removed or moved", path);
    return 0;
}

static void put_header(FILE *stream)
{
    fprintf(stream, MAGIC "%d,workload,way,", VERSION);
    for (int i = 0; i < FEATURES; i++)
        fprintf(stream, "%s,", feature_names[i]);
    fputs("ratio\n", stream);
}

int samples_open(struct sample_file *file, const char *path, struct weir_error *err)
{
    FILE *stream = fopen(path, "a+e");
    char line[1024];
    int rc = 0;

    if (!stream)
        return weir_fail_errno(err, -errno, path, "write");
    if (lseek(fileno(stream), 0, SEEK_END) <= 0) {
        put_header(stream);
    } else if (fseek(stream, 0, SEEK_SET) == 0 && fgets(line, sizeof(line), stream) &&
               (rc = check_header(line + strspn(line, "\xef\xbb\xbf"), path, err)) == 0) {
        bool ends_line = fseek(stream, -1, SEEK_END) == 0 && getc(stream) == '\n';

        fseek(stream, 0, SEEK_END);
        fputs(ends_line ? "" : "\n", stream);
    }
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

static bool is_held_out(char *run)
{
    char *digits = run + strlen(run);

    while (digits > run && isdigit((unsigned char)digits[-1]))
        digits--;
    uint64_t number = strtoull(digits, NULL, 10);

    *digits = '\0';
    return (weir_hash_text(0, run) % HELD_OUT_EVERY + number) % HELD_OUT_EVERY == 0;
}

static bool take_real(const char *cell, float *value)
{
    char *end;

    *value = strtof(cell, &end);
    return end != cell && !*end && isfinite(*value);
}

static bool take_row(char *cells[COLUMNS], struct labelled *row)
{
    float ratio;

    row->features.way = strcmp(cells[COLUMN_WAY], way_names[WAY_READ]) == 0 ? WAY_READ : WAY_WRITE;
    for (int i = 0; i < FEATURES; i++)
        if (!take_real(cells[COLUMN_FEATURES + i], &row->features.of[i]))
            return false;
    if (!take_real(cells[COLUMN_RATIO], &ratio))
        return false;
    row->gained = ratio > MODEL_GAIN;
    row->held_out = is_held_out(cells[COLUMN_RUN]);
    return strcmp(cells[COLUMN_WAY], way_names[row->features.way]) == 0;
}

/* Files may have been joined, headers and all. A crash can leave a row that is cut short. */
static int take_lines(sample_list *samples, char *text, const char *path, struct weir_error *err)
{
    int64_t number = 0, short_rows = 0;
    bool has_header = false;
    int rc = 0;

    for (char *line, *cells[COLUMNS]; rc == 0 && (line = strsep(&text, "\n"));) {
        number++;
        if (!line[strspn(line, " \t,")])
            continue;
        if (!has_header || strstr(line, MAGIC)) {
            has_header = true;
            rc = check_header(line, path, err);
            continue;
        }
        int count = split(line, cells);

        if (count < COLUMNS)
            short_rows++;
        else if (count > COLUMNS || !take_row(cells, weir_push(samples)))
            rc = weir_fail(err, -EINVAL, "%.200s: line %" PRId64 " is not a sample", path, number);
    }
    if (rc == 0 && short_rows > 0)
        weir_warn("%s: left out %" PRId64 " rows that are cut short", path, short_rows);
    return rc == 0 && !has_header ? weir_fail(err, -EINVAL, "%.200s: it is empty", path) : rc;
}

int samples_load(sample_list *samples, const char *path, struct weir_error *err)
{
    char *text;
    int rc = weir_load_text(path, LARGEST_BYTES, &text, err);

    if (rc == 0) {
        rc = take_lines(samples, text, path, err);
        free(text);
    }
    return rc;
}

/* Columns are found by name, since samples pass through spreadsheets and scripts. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>

#include "common/fail.h"
#include "common/hash.h"
#include "common/load.h"
#include "common/units.h"
#include "tune/samples.h"

#define LARGEST_BYTES GIB

enum {
    MOST_CELLS = 128,
    HELD_OUT_EVERY = 5
};

struct reader {
    const char *path;
    int64_t line_number, short_rows;
    char separator; /* 0 before the first header */
    int places[COLUMNS], last_place;
    char *cells[MOST_CELLS];
    int cell_count;
    struct weir_error *err;
};

static void split(struct reader *r, char *line)
{
    for (r->cell_count = 0; line && r->cell_count < MOST_CELLS; r->cell_count++) {
        char *cell = line + strspn(line, " \""), *end = line;

        for (bool quoted = false; *end && (quoted || *end != r->separator); end++)
            quoted ^= *end == '"';
        line = *end ? end + 1 : NULL;
        while (end > cell && strchr(" \"", end[-1]))
            end--;
        *end = '\0';
        r->cells[r->cell_count] = cell;
    }
}

static int take_header(struct reader *r, char *line)
{
    const char *version = strcasestr(line, SAMPLES_MAGIC) + strlen(SAMPLES_MAGIC);
    int digits = (int)strspn(version, "0123456789");

    if (strtol(version, NULL, 10) > strtol(SAMPLES_VERSION, NULL, 10))
        return weir_fail(r->err, -ENOTSUP, "%.200s: samples of version %.*s, from a newer Weir",
                         r->path, (int)min64(digits, 9), version);
    r->separator = *(strchr(line, '\t') ? "\t" : strchr(line, ';') ? ";" : ",");
    r->last_place = 0;
    split(r, line + strspn(line, "\xef\xbb\xbf"));
    for (int column = 0; column < COLUMNS; column++) {
        int place = 0;

        while (place < r->cell_count &&
               strcasecmp(r->cells[place], samples_column_name(column)) != 0)
            place++;
        if (place == r->cell_count)
            return weir_fail(r->err, -EINVAL, "%.200s: the column '%s' is missing", r->path,
                             samples_column_name(column));
        r->places[column] = place;
        r->last_place = (int)max64(r->last_place, place);
    }
    return 0;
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

static int refuse_cell(const struct reader *r, int column, const char *expected)
{
    return weir_fail(r->err, -EINVAL, "%.200s: line %" PRId64 ": %s is '%.40s', which is not %s",
                     r->path, r->line_number, samples_column_name(column),
                     r->cells[r->places[column]], expected);
}

static int take_row(const struct reader *r, struct labelled *row)
{
    const char *way = r->cells[r->places[COLUMN_WAY]];

    row->features.way = strcasecmp(way, way_names[WAY_READ]) == 0 ? WAY_READ : WAY_WRITE;
    if (strcasecmp(way, way_names[row->features.way]) != 0)
        return refuse_cell(r, COLUMN_WAY, "read or write");
    for (int column = COLUMN_FEATURES; column < COLUMNS; column++) {
        char *cell = r->cells[r->places[column]], *end;
        float value = strtof(cell, &end);

        if (end == cell || *end || !isfinite(value))
            return refuse_cell(r, column, "a number such as 1.5");
        if (column == COLUMN_RATIO)
            row->gained = value > MODEL_GAIN;
        else
            row->features.of[column - COLUMN_FEATURES] = value;
    }
    char *run = r->cells[r->places[COLUMN_RUN]];

    row->artificial = strstr(run, "simulated") || strstr(run, "emulated");
    row->held_out = is_held_out(run);
    return 0;
}

/* Files may have been joined, headers and all. A crash can leave a row that is cut short. */
static int take_line(struct reader *r, char *line, sample_list *samples)
{
    if (strcasestr(line, SAMPLES_MAGIC))
        return take_header(r, line);
    if (!r->separator || !line[strspn(line, " \t,;")])
        return 0;
    split(r, line);
    if (r->cell_count > r->last_place)
        return take_row(r, weir_push(samples));
    r->short_rows++;
    return 0;
}

int samples_load(sample_list *samples, const char *path, struct weir_error *err)
{
    struct reader r = { path, .err = err };
    char *text = NULL;
    int rc = weir_load_text(path, LARGEST_BYTES, &text, err);

    for (char *rest = text; rc == 0 && rest;) {
        r.line_number++;
        rc = take_line(&r, strsep(&rest, "\n"), samples);
    }
    free(text);
    if (rc == 0 && !r.separator)
        return weir_fail(err, -EINVAL, "%.200s: not samples of weir tune: no column is called %s",
                         path, samples_column_name(COLUMN_RUN));
    if (rc == 0 && r.short_rows > 0)
        weir_warn("%s: left out %" PRId64 " rows that are cut short", path, r.short_rows);
    return rc;
}

int64_t samples_count_artificial(const sample_list *samples)
{
    int64_t count = 0;

    WEIR_EACH (sample, samples)
        count += sample->artificial;
    return count;
}

#include "tune/report/log_reader.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>
#include <zlib.h>

#include "common/fail.h"
#include "tune/period_json.h"

enum {
    LINE_BYTES = 4 * PIPE_BUF, /* an entry has at most PIPE_BUF */
    MOST_FILESYSTEMS = 64
};

static bool take_entry(struct experiment *e, const char *text)
{
    json_t *entry = json_loads(text, JSON_DISABLE_EOF_CHECK, NULL);
    struct period_source source = { .job = "" };
    struct period period;
    json_int_t pid = 0;
    int dry_run = 0;
    bool sound =
        json_unpack(entry, "{ss sI ss s?s s?b}", "host", &source.host, "pid", &pid, "filesystem",
                    &source.filesystem, "job", &source.job, "dry_run", &dry_run) == 0 &&
        strlen(source.filesystem) < DEVICE_NAME_BYTES && period_from_json(entry, &period);

    source.pid = pid;
    source.dry_run = dry_run;
    if (sound)
        experiment_add(e, &source, &period);
    json_decref(entry);
    return sound;
}

int log_reader_add(struct experiment *e, const char *path, int64_t *damaged, struct weir_error *err)
{
    gzFile in = strcmp(path, "-") == 0 ? gzdopen(dup(STDIN_FILENO), "r") : gzopen(path, "re");
    char line[LINE_BYTES];
    int status, rc = 0;

    if (!in)
        return weir_fail_errno(err, -errno, path, "read");
    while (e->series.count <= MOST_FILESYSTEMS && gzgets(in, line, sizeof(line)))
        if (strstr(line, "\"" PERIOD_ACTION "\"") && strchr(line, '{'))
            *damaged += !take_entry(e, strchr(line, '{'));
    const char *cause = gzerror(in, &status);

    /* One client's log must not hold up the report on thousands. */
    if (status == Z_BUF_ERROR || status == Z_DATA_ERROR)
        weir_warn("%s; the rest of it is left out", cause);
    else if (status != Z_OK)
        rc = weir_fail(err, -EIO, "%.300s", cause);
    else if (e->series.count > MOST_FILESYSTEMS)
        rc = weir_fail(err, -E2BIG, "%.200s: more than the limit of %d file systems", path,
                       MOST_FILESYSTEMS);
    gzclose(in);
    return rc;
}

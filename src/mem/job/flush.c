/* Writing back a file that is closed, on request. */
#include <errno.h>

#include "common/fail.h"
#include "mem/job/file.h"
#include "mem/job/survey.h"

/* 1 if there is something to write back. */
static int judge(const struct survey *survey, const char *path, bool overrides_home,
                 struct weir_error *err)
{
    struct home_mark home;
    int rc = home_inspect(path, &home, NULL, err);

    if (rc < 0 || survey->head.version == 0)
        return rc;
    enum condition condition = survey_condition(survey, &home);

    if (survey->written)
        return weir_fail(err, -EBUSY, "%.240s: cannot write back: a job is writing it", path);
    if (condition == CONDITION_INCOMPLETE)
        return weir_fail(err, -EIO, "%.240s: cannot write back: it is incomplete", path);
    if (condition == CONDITION_STALE && !overrides_home)
        return weir_fail(err, -ESTALE,
                         "%.200s: cannot write back: another program has changed it; 'weir mem "
                         "flush --force' overwrites that",
                         path);
    if (condition == CONDITION_ABSENT && overrides_home && !survey->head.unflushed)
        return weir_fail(err, -ESTALE,
                         "%.200s: cannot write back: it has no unflushed bytes, only a copy of an "
                         "earlier file",
                         path);
    if (condition == CONDITION_ABSENT || !survey->head.unflushed)
        return 0;
    return (rc = survey_check_whole(survey, "write back", err)) < 0 ? rc : 1;
}

int mem_flush(struct cluster *cluster, const char *name, bool overrides_home,
              struct weir_error *err)
{
    struct mem_options options = { O_WRONLY, .writeback = WRITEBACK_CLOSE, .keeps_bytes = true,
                                   .overrides_home = overrides_home };
    struct survey survey;
    struct mem_file *file;
    char path[PATH_MAX];
    int rc = home_resolve(name, path, err);

    if (rc < 0)
        return rc;
    rc = survey_take(cluster, (struct mem_ticket){ home_key(path), 0 }, WITH_HOLDINGS | WITH_CHECKS,
                     &survey, err);
    if (rc == 0)
        rc = judge(&survey, path, overrides_home, err);
    survey_release(&survey);
    if (rc <= 0 || (rc = mem_open(cluster, path, &options, &file, err)) < 0)
        return rc;
    return mem_close(file, false, err);
}

#include "logs/dump/lines.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

char *lines_defuse(char *text)
{
    for (char *c = text; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            *c = '?';
    return text;
}

static void put_time(const char *key, int64_t seconds)
{
    char text[32];

    printf("# %s: %" PRId64 "\n# %s_asci: %s", key, seconds, key,
           ctime_r(&(time_t){ seconds }, text));
}

void lines_put_job(struct darshan_job *job, int run_time_decimals)
{
    for (int i = 0; i < job->mount_count; i++) {
        lines_defuse((char *)job->mounts[i].point);
        lines_defuse((char *)job->mounts[i].type);
    }
    printf("# exe: %s\n# uid: %" PRId64 "\n# jobid: %" PRId64 "\n", lines_defuse(job->exe),
           job->uid, job->jobid);
    put_time("start_time", job->start);
    put_time("end_time", job->end);
    printf("# nprocs: %" PRId64 "\n# run time: %.*f\n", job->nprocs, run_time_decimals,
           job->run_seconds);
    for (char *rest = job->metadata; rest;) {
        char *value = strsep(&rest, "\n"), *key = strsep(&value, "=");

        if (value)
            printf("# metadata: %s = %s\n", lines_defuse(key), lines_defuse(value));
    }
}

void lines_put_value(const struct darshan_field *field, union darshan_value value)
{
    if (field->real)
        printf("%f", value.real);
    else if (field->rule == RULE_ID)
        printf("%" PRIu64, (uint64_t)value.number);
    else
        printf("%" PRId64, value.number);
}

void lines_put_totals(enum darshan_module_id id, const union darshan_value *values)
{
    const struct darshan_module *module = darshan_module(id);

    for (int i = 0; i < module->field_count; i++) {
        struct darshan_field field = module->fields[i];

        /* Here darshan-parser prints even an id as signed. */
        field.rule = RULE_LAST;
        printf("total_%s%s: ", module->prefix, field.name);
        lines_put_value(&field, values[i]);
        putchar('\n');
    }
}

void lines_put_files(const struct tally_line lines[TALLY_CLASSES])
{
    static const char *const names[] = { "total",      "read_only", "write_only",
                                         "read_write", "unique",    "shared" };

    for (int i = 0; i < TALLY_CLASSES; i++)
        printf("# %s: %" PRId64 " %" PRId64 " %" PRId64 "\n", names[i], lines[i].files,
               lines[i].bytes, lines[i].top_offset);
}

double lines_mib_per_second(int64_t bytes, double seconds)
{
    return seconds != 0 ? (double)bytes / 1048576 / seconds : 0;
}

struct place lines_place_of(const struct named_log *named, uint64_t id)
{
    int64_t at = weir_index_find(&named->index, id);
    const char *name = at < 0 ? NULL : named->names.at[at];
    const struct darshan_mount *mount =
        name ? darshan_mount_of(&named->log.job, name, false) : NULL;

    return (struct place){ name ? name : "(null)", mount ? mount->point : "UNKNOWN",
                           mount ? mount->type : "UNKNOWN" };
}

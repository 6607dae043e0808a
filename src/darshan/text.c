#include "darshan/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/fail.h"
#include "common/memory.h"
#include "common/units.h"

struct parser {
    struct darshan_text *text;
    struct text_module *current;
    int next_field; /* fields come in order, so this is tried first */
    bool heading_was_last, bad_number;
};

/* What follows `key` at the start of the line, or NULL. */
static const char *after(const char *line, const char *key)
{
    return strncmp(line, key, strlen(key)) == 0 ? line + strlen(key) : NULL;
}

static union darshan_value parse_value(struct parser *parser, const char *text, bool real)
{
    union darshan_value value;
    char *end;

    if (real)
        value.real = strtod(text, &end);
    else
        value.number = strtoll(text, &end, 10);
    parser->bad_number |= end == text || end[strspn(end, " \t")] != '\0';
    return value;
}

static void take_total(struct parser *parser, char *line)
{
    const char *name = strsep(&line, ":");

    for (int id = 0; id <= DARSHAN_LEGACY && line; id++) {
        const struct darshan_module *module = darshan_module(id);
        const char *field = module->has_totals ? after(name, module->prefix) : NULL;
        int at = parser->next_field;

        if (!field)
            continue;
        if (at >= module->field_count || strcmp(module->fields[at].name, field) != 0)
            at = darshan_field_index(module, field);
        if (at < 0)
            return;
        parser->current = &parser->text->modules[id];
        parser->current->totals.values[at] = parse_value(parser, line, module->fields[at].real);
        parser->current->fields_seen++;
        parser->current->timed |= at == module->roles.slowest_time;
        parser->next_field = at + 1;
    }
}

static bool take_job_line(struct parser *parser, const char *line)
{
    struct darshan_job *job = &parser->text->job;
    const struct {
        const char *key;
        int64_t *number;
    } rows[] = { { "uid:", &job->uid },
                 { "jobid:", &job->jobid },
                 { "start_time:", &job->start },
                 { "end_time:", &job->end },
                 { "nprocs:", &job->nprocs } };
    const char *value;

    for (int i = 0; i < WEIR_COUNT_OF(rows); i++)
        if ((value = after(line, rows[i].key))) {
            *rows[i].number = parse_value(parser, value, false).number;
            return true;
        }
    if ((value = after(line, "run time:")))
        job->run_seconds = parse_value(parser, value, true).real;
    else if ((value = after(line, "exe: ")))
        snprintf(job->exe, sizeof(job->exe), "%.4096s", value);
    else if ((value = after(line, "darshan log version: ")))
        snprintf(job->version, sizeof(job->version), "%.4s", value);
    return value != NULL;
}

static void take_module_line(struct parser *parser, const char *line)
{
    struct text_module *current = parser->current;
    const char *value;

    for (int id = 0; id < DARSHAN_MODULES; id++)
        if ((value = after(line, darshan_module(id)->name)) && after(value, " module")) {
            parser->text->modules[id].listed = true;
            parser->current = &parser->text->modules[id];
            parser->heading_was_last = after(value, " module data") != NULL;
            return;
        }
    if (!current)
        return;
    if (strstr(line, "contains incomplete data"))
        current->partial = true;
    else if ((value = after(line, "agg_time_by_slowest:")))
        current->slowest_seconds = strtod(value, NULL);
    parser->heading_was_last &= line[0] == '*';
}

static void take_line(struct parser *parser, char *line)
{
    const char *comment = after(line, "# ");

    if (after(line, "total_")) {
        parser->heading_was_last = false;
        take_total(parser, line + strlen("total_"));
    } else if (!comment) {
        bool is_record = line[0] != '#' && strchr(line, '\t');

        parser->text->has_records |= is_record;
        parser->heading_was_last &= !is_record;
    } else if (!after(comment, "  ") && !after(comment, "mount entry") &&
               !take_job_line(parser, comment)) {
        take_module_line(parser, comment);
    }
}

int darshan_text_read(struct darshan_text *text, struct darshan_bytes bytes, struct weir_error *err)
{
    const char *at = (const char *)bytes.start, *end = at + bytes.size;
    struct parser parser = { .text = text };
    char line[2 * DARSHAN_JOB_BYTES];

    memset(text, 0, sizeof(*text));
    text->job.start = text->job.end = -1;
    for (int id = 0; id <= DARSHAN_LEGACY; id++)
        text->modules[id].slowest_seconds = -1;
    at += memcmp(at, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    char ending = memchr(at, '\n', end - at) ? '\n' : '\r';

    for (int64_t number = 1; at < end; number++) {
        const char *stop = memchr(at, ending, end - at);

        stop = stop ? stop : end;
        *(char *)mempcpy(line, at, min64(stop - at, sizeof(line) - 1)) = '\0';
        line[strcspn(line, "\r")] = '\0';
        take_line(&parser, line);
        if (parser.bad_number)
            return weir_fail(err, -EBADMSG, "line %lld has no valid number", (long long)number);
        at = stop + (stop < end);
    }
    /* The parser gives up just after the heading of a partial module. One without totals has no
     * more. */
    if (parser.heading_was_last && parser.current &&
        darshan_module(parser.current - text->modules)->has_totals)
        parser.current->partial = true;
    if (text->job.nprocs == 0 || text->job.start < 0 || text->job.end < 0)
        return weir_fail(err, -EBADMSG, "the text lacks the job's start, end or process count");
    return darshan_job_check(&text->job, err);
}

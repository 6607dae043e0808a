#include "logs/advice/advice.h"

#include <inttypes.h>
#include <libgen.h>
#include <math.h>

#include "chart/format.h"
#include "logs/analysis/analysis.h"
#include "logs/analysis/stripes.h"
#include "logs/run.h"

/* As for a finding. */
#define LEAST_SHARE_OF_RUNS 0.005
#define ALWAYS_SECONDS 60
#define SOON "600" /* seconds */

enum {
    MOST_SECTIONS = 200,
    MOST_CANDIDATES = 10
};

/* Darshan's times are whole seconds, and jobs without a scheduler are numbered by process. */
static const char USAGES[] =
    "CREATE OR REPLACE TABLE named AS FROM file_groups WHERE pattern IS NOT NULL;"
    "CREATE OR REPLACE TABLE handovers AS FROM (SELECT rowid AS writer, "
    "    lead(rowid) OVER own AS reader, CASE WHEN write_bytes > 0 "
    "    AND lead(read_bytes) OVER own >= write_bytes / 2 "
    "    AND lead(first_name) OVER own <= last_name AND lead(last_name) OVER own >= first_name "
    "    THEN (epoch(lead(start_time) OVER own) - epoch(end_time))::BIGINT END AS gap FROM named "
    "    WINDOW own AS (PARTITION BY uid, pattern ORDER BY start_time, end_time, jobid, "
    "    write_bytes DESC)) WHERE gap BETWEEN 0 AND " SOON ";"
    "CREATE OR REPLACE VIEW usages AS SELECT n.*, " ANALYSIS_EXECUTABLE " AS program, "
    "    w.gap AS read_after, r.gap AS written_before FROM named n "
    "    LEFT JOIN handovers w ON w.writer = n.rowid LEFT JOIN handovers r ON r.reader = n.rowid";

struct usage_row {
    struct usage usage;
    char *program, *file;
    int64_t nprocs;
    double run_seconds;
};

static struct column *usage_columns(void)
{
    static const struct column own[] = {
        { "read_after", COLUMN_NUMBER, offsetof(struct usage_row, usage.read_after_s) },
        { "written_before", COLUMN_NUMBER, offsetof(struct usage_row, usage.written_before_s) },
        TABLE_COLUMN(struct usage_row, program),
        TABLE_COLUMN(struct usage_row, file),
        TABLE_COLUMN(struct usage_row, nprocs),
        TABLE_COLUMN(struct usage_row, run_seconds),
    };
    int count = 0;

    _Static_assert(offsetof(struct usage_row, usage.group) == 0, "it has the group's columns");
    while (file_group_columns[count].name[0])
        count++;
    struct column *columns = weir_new(struct column, count + WEIR_COUNT_OF(own));

    memcpy(mempcpy(columns, file_group_columns, count * sizeof(*columns)), own, sizeof(own));
    return columns;
}

static void add_usage(struct advice_section *section, const struct usage_row *row)
{
    double core_seconds = row->usage.group.seconds * (double)row->nprocs;
    struct verdict verdict;

    section->runs++;
    section->longest_seconds = fmax(section->longest_seconds, row->usage.group.seconds);
    section->core_seconds += core_seconds;
    section->run_core_seconds += fmax(row->run_seconds * (double)row->nprocs, core_seconds);
    for (int kind = 0; kind < ADVICE_KINDS; kind++) {
        struct advised_setting *setting = &section->settings[kind];

        if (!rules_judge(kind, &row->usage, &verdict))
            continue;
        setting->core_seconds += core_seconds;
        if (setting->runs++ > 0)
            continue;
        setting->verdict = verdict;
        setting->log = weir_copy(row->file);
        if (kind == ADVICE_STRIPES)
            section->striped_name = weir_copy(row->usage.group.last_name);
    }
}

static void release_section(struct advice_section *section)
{
    for (int kind = 0; kind < ADVICE_KINDS; kind++)
        free(section->settings[kind].log);
    free(section->program);
    free(section->pattern);
    free(section->striped_name);
}

/* A setting stays if the runs that call for it spent half of the time on these files. */
static void settle_last(struct advice *advice)
{
    if (advice->sections.count == 0)
        return;
    struct advice_section *section = &advice->sections.at[advice->sections.count - 1];
    bool any = false;

    for (struct advised_setting *s = section->settings; s < section->settings + ADVICE_KINDS; s++) {
        s->runs = 2 * s->core_seconds >= section->core_seconds ? s->runs : 0;
        any |= s->runs > 0;
    }
    if (any && (section->core_seconds > LEAST_SHARE_OF_RUNS * section->run_core_seconds ||
                section->longest_seconds >= ALWAYS_SECONDS))
        return;
    release_section(section);
    advice->sections.count--;
}

static int by_cost(const void *a, const void *b)
{
    const struct advice_section *x = a, *y = b;
    int order = weir_order(y->core_seconds, x->core_seconds);

    order = order ? order : strcmp(x->program, y->program);
    return order ? order : strcmp(x->pattern, y->pattern);
}

static void gather_sections(struct db *db, struct advice *advice)
{
    struct column *columns = usage_columns();
    struct advice_section *section = NULL;
    struct usage_row row;

    file_group_view(db);
    db_run(db, "%s", USAGES);
    for (struct rows *rows = table_scan(db, "usages", columns,
                                        "ORDER BY program, pattern, seconds * nprocs DESC, file");
         rows_next(rows);) {
        table_read(rows, columns, &row);
        advice->named_groups++;
        if (!section || strcmp(section->program, row.program) != 0 ||
            strcmp(section->pattern, row.usage.group.pattern) != 0) {
            settle_last(advice);
            section = weir_push(&advice->sections);
            section->program = weir_copy(row.program);
            section->pattern = weir_copy(row.usage.group.pattern);
        }
        add_usage(section, &row);
    }
    settle_last(advice);
    weir_sort(&advice->sections, by_cost);
    advice->omitted_sections = max64(advice->sections.count - MOST_SECTIONS, 0);
    while (advice->sections.count > MOST_SECTIONS)
        release_section(&advice->sections.at[--advice->sections.count]);
    free(columns);
}

static void gather_candidates(struct db *db, struct advice *advice)
{
    for (struct rows *rows =
             db_query(db, ANALYSIS_CANDIDATES(ANALYSIS_PROGRAM) " LIMIT %d", MOST_CANDIDATES);
         rows_next(rows);)
        *weir_push(&advice->candidates) = (struct advice_candidate){
            .program = weir_copy(rows_text(rows, 0)),
            .core_seconds = rows_real(rows, 1) * 3600,
            .run_percent = rows_real(rows, 2),
            .runs = rows_number(rows, 3),
            .sign = weir_copy(rows_text(rows, 4)),
        };
}

/* Takes `evidence` over. */
static void add_folder(struct advice *advice, const char *name, int64_t stripes, char *evidence)
{
    char *copy = weir_copy(name), *path = dirname(copy);
    bool wanted = path[0] == '/' && advice->folders.count < MOST_SECTIONS;

    WEIR_EACH (folder, &advice->folders) {
        if (strcmp(folder->path, path) != 0)
            continue;
        folder->is_disputed |= (folder->stripes == 1) != (stripes == 1);
        wanted = false;
    }
    if (wanted)
        *weir_push(&advice->folders) = (struct advice_folder){ weir_copy(path), evidence, stripes,
                                                               !strchr(path + 1, '/'), false };
    else
        free(evidence);
    free(copy);
}

static void gather_folders(struct db *db, struct advice *advice)
{
    WEIR_EACH (section, &advice->sections) {
        const struct advised_setting *s = &section->settings[ADVICE_STRIPES];

        if (s->runs > 0)
            add_folder(advice, section->striped_name, strtoll(s->verdict.value, NULL, 10),
                       weir_print("%s: %s", section->program, s->verdict.evidence));
    }
    for (struct rows *rows = db_query(
             db,
             "SELECT narrow_file, narrow_bytes, narrow_stripes, nprocs, " ANALYSIS_PROGRAM
             " FROM runs WHERE narrow_file IS NOT NULL AND write_shared_files > 0 "
             "AND " RUN_COUNTS " QUALIFY row_number() OVER (PARTITION BY "
             "regexp_replace(narrow_file, '[^/]*$', '') ORDER BY narrow_seconds * nprocs DESC) = 1 "
             "ORDER BY narrow_seconds * nprocs DESC, 1 LIMIT %d",
             MOST_SECTIONS);
         rows_next(rows);)
        add_folder(advice, rows_text(rows, 0),
                   stripes_wanted(rows_number(rows, 1), rows_number(rows, 3)),
                   weir_print("%s: A shared file of %s has %" PRId64 " stripe%s.",
                              rows_text(rows, 4), CHART_TEXT(UNIT_BYTES, rows_number(rows, 1)),
                              rows_number(rows, 2), rows_number(rows, 2) == 1 ? "" : "s"));
}

static void mark_mounts(struct db *db, struct advice *advice)
{
    for (struct rows *rows = db_query(db, "SELECT mount FROM (SELECT mount FROM runs UNION SELECT "
                                          "mount FROM named) WHERE mount IS NOT NULL");
         rows_next(rows);)
        WEIR_EACH (folder, &advice->folders)
            folder->is_mount |= strcmp(folder->path, rows_text(rows, 0)) == 0;
}

void advice_gather(struct db *db, struct advice *advice)
{
    *advice = (struct advice){ 0 };
    for (struct rows *rows =
             db_query(db, "SELECT count(*) FILTER (" RUN_COUNTS "), bool_or(synthetic) FROM runs");
         rows_next(rows);) {
        advice->runs = rows_number(rows, 0);
        advice->synthetic = rows_number(rows, 1) > 0;
    }
    gather_candidates(db, advice);
    gather_sections(db, advice);
    gather_folders(db, advice);
    mark_mounts(db, advice);
}

void advice_release(struct advice *advice)
{
    WEIR_EACH (candidate, &advice->candidates) {
        free(candidate->program);
        free(candidate->sign);
    }
    WEIR_EACH (section, &advice->sections)
        release_section(section);
    WEIR_EACH (folder, &advice->folders) {
        free(folder->path);
        free(folder->evidence);
    }
    free(advice->candidates.at);
    free(advice->sections.at);
    free(advice->folders.at);
}

/* A comparison, on standard output. */
#include <inttypes.h>
#include <math.h>

#include "chart/format.h"
#include "common/text.h"
#include "logs/compare/compare.h"

enum {
    MOST_SHOWN = 20
};

static const struct {
    const char *name, *sentence;
} verdicts[] = {
    [COMPARE_HELPED] = { "helped", "The change helped." },
    [COMPARE_HURT] = { "hurt", "The change hurt." },
    [COMPARE_MIXED] = { "mixed", "Mixed: of I/O time and wall time, one fell and the other rose." },
    [COMPARE_UNCLEAR] = { "unclear", "No clear change." },
    [COMPARE_TOO_FEW] = { "too_few_runs", "Too few runs to tell." },
};

static void put_contrast(const char *title, const struct contrast *c)
{
    printf("  %-12s %10s %10s", title, CHART_TEXT(UNIT_SECONDS, c->seconds[0]),
           CHART_TEXT(UNIT_SECONDS, c->seconds[1]));
    if (!isnan(c->low))
        printf(" %9.2f  %.2f to %.2f", c->speedup, c->low, c->high);
    putchar('\n');
}

static const char *const mixes[] = {
    [COMPARE_READS] = "read", [COMPARE_WRITES] = "written", [COMPARE_BOTH] = "read and written"
};

static void put_case(const struct compared_case *c)
{
    printf("%s, %" PRId64 " rank%s, %s", c->like->program, c->like->nprocs,
           c->like->nprocs == 1 ? "" : "s", CHART_TEXT(UNIT_BYTES, c->least_bytes));
    if (c->most_bytes > 1.01 * c->least_bytes)
        printf(" to %s", CHART_TEXT(UNIT_BYTES, c->most_bytes));
    printf(" %s: %s run%s before and %s after\n  %-12s %10s %10s%s\n", mixes[c->like->mix],
           CHART_COUNT(c->runs[0]), c->runs[0] == 1 ? "" : "s", CHART_COUNT(c->runs[1]), "",
           "before", "after", c->verdict == COMPARE_TOO_FEW ? "" : "  speed-up  95% interval");
    put_contrast(c->through_mpiio ? "MPI-IO time" : "I/O time", &c->io);
    put_contrast("wall time", &c->wall);
    printf("  %s", verdicts[c->verdict].sentence);
    if (c->verdict == COMPARE_TOO_FEW)
        printf(" Each side needs %d%s.", CONTRAST_FEWEST,
               c->observations[0] < c->runs[0] || c->observations[1] < c->runs[1]
                   ? " batch jobs, unless one job holds the runs of both"
                   : " with sound times");
    puts("\n");
}

static void put_unmatched(const struct comparison *comparison, const char *heading, int side,
                          bool is_on_other_side)
{
    int64_t count = 0;

    WEIR_EACH (p, &comparison->unmatched_programs)
        if (p->side == side && p->is_on_other_side == is_on_other_side && count++ < MOST_SHOWN)
            printf("%s%s (%s run%s)", count == 1 ? heading : ", ", p->program, CHART_COUNT(p->runs),
                   p->runs == 1 ? "" : "s");
    if (count > MOST_SHOWN)
        printf(" and %s more", CHART_COUNT(count - MOST_SHOWN));
    fputs(count > 0 ? "\n" : "", stdout);
}

static void put_text(const struct comparison *comparison)
{
    if (comparison->synthetic)
        puts("Synthetic data.\n");
    for (int64_t i = 0; i < comparison->cases.count && i < MOST_SHOWN; i++)
        put_case(&comparison->cases.at[i]);
    if (comparison->cases.count > MOST_SHOWN)
        printf("These are %d of %s cases; --app chooses among them, and --json gives all.\n",
               MOST_SHOWN, CHART_COUNT(comparison->cases.count));
    if (comparison->cases.count == 0)
        puts("Too few runs to tell: none has a counterpart on the other side.");
    if (comparison->unmatched[0] + comparison->unmatched[1] > 0)
        printf("Left out: %s before and %s after, since the other side has no run of that program "
               "with as many ranks that read or wrote about as much.\n",
               CHART_COUNT(comparison->unmatched[0]), CHART_COUNT(comparison->unmatched[1]));
    put_unmatched(comparison, "  Only before: ", 0, false);
    put_unmatched(comparison, "  Before, at sizes that are gone: ", 0, true);
    put_unmatched(comparison, "  New: ", 1, false);
    put_unmatched(comparison, "  New sizes: ", 1, true);
}

static void put_json_contrast(const char *key, const struct contrast *c)
{
    const struct {
        const char *key;
        double value;
    } members[] = { { "before_seconds", c->seconds[0] },
                    { "after_seconds", c->seconds[1] },
                    { "speedup", c->speedup },
                    { "low", c->low },
                    { "high", c->high } };

    printf(",\"%s\":", key);
    for (int i = 0; i < WEIR_COUNT_OF(members); i++) {
        printf("%c\"%s\":", i ? ',' : '{', members[i].key);
        if (isfinite(members[i].value))
            printf("%.6g", members[i].value);
        else
            fputs("null", stdout);
    }
    putchar('}');
}

static void put_json(const struct comparison *comparison)
{
    printf("{\"synthetic\":%s,\"unmatched_runs\":[%" PRId64 ",%" PRId64 "],\"cases\":[",
           comparison->synthetic ? "true" : "false", comparison->unmatched[0],
           comparison->unmatched[1]);
    WEIR_EACH (c, &comparison->cases) {
        weir_text_put_member(stdout, c == comparison->cases.at ? "{" : ",\n{", "program",
                             c->like->program);
        printf(",\"nprocs\":%" PRId64 ",\"bytes\":%.0f,\"mpiio\":%s,\"runs\":[%" PRId64 ",%" PRId64
               "],\"observations\":[%" PRId64 ",%" PRId64 "],\"verdict\":\"%s\"",
               c->like->nprocs, c->like->bytes, c->through_mpiio ? "true" : "false", c->runs[0],
               c->runs[1], c->observations[0], c->observations[1], verdicts[c->verdict].name);
        put_json_contrast("io", &c->io);
        put_json_contrast("wall", &c->wall);
        printf(",\"direction\":\"%s\"}", mixes[c->like->mix]);
    }
    for (int side = 0, count; side < 2; side++) {
        fputs(side ? "],\"new\":[" : "],\"left_out\":[", stdout);
        count = 0;
        WEIR_EACH (p, &comparison->unmatched_programs)
            if (p->side == side) {
                weir_text_put_member(stdout, count++ ? ",\n{" : "{", "program", p->program);
                printf(",\"runs\":%" PRId64 ",\"on_other_side\":%s}", p->runs,
                       p->is_on_other_side ? "true" : "false");
            }
    }
    puts("]}");
}

void comparison_print(const struct comparison *comparison, bool json)
{
    (json ? put_json : put_text)(comparison);
}

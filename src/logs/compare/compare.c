#include "logs/compare/compare.h"

#include <math.h>

#include "common/hash.h"
#include "common/units.h"
#include "logs/analysis/analysis.h"

#define WIDEST_BYTES 1.1 /* of a case: its largest run over its smallest */
#define CLEAR_GAP 1.01
#define LEAST_EFFECT 1.01

/* POSIX may have seen nothing of a run under Weir, and many times the bytes of one that sieves. So
 * MPI-IO's figures count, unless they are a small part of both its bytes and its time. */
static const char RUNS[] =
    "WITH sums AS (SELECT *, read_mpiio_bytes + write_mpiio_bytes AS mpiio_bytes, "
    "    read_mpiio_seconds + write_mpiio_seconds AS mpiio_seconds, "
    "    read_bytes + write_bytes AS all_bytes FROM runs "
    "    WHERE status IN ('used', 'partial', 'no_io')) "
    "SELECT " ANALYSIS_PROGRAM ", start_time, mpiio_bytes > 0 AND (mpiio_bytes >= all_bytes / 4 "
    "    OR coalesce(mpiio_seconds >= io_seconds / 2, false)) AS mpiio, nprocs, jobid, "
    "    if(mpiio, mpiio_bytes, all_bytes)::DOUBLE, if(mpiio, mpiio_seconds, io_seconds), "
    "    run_seconds, synthetic, fingerprint, "
    "    if(mpiio, read_mpiio_bytes / mpiio_bytes, read_bytes / all_bytes)::DOUBLE FROM sums WHERE "
    "mpiio_bytes + all_bytes > 0";

void comparison_add(struct comparison *comparison, struct db *db, int64_t change)
{
    for (struct rows *rows = db_query(db, "%s", RUNS); rows_next(rows);) {
        double read_share = rows_real(rows, 10);

        *weir_push(&comparison->runs) = (struct compared_run){
            .program = weir_copy(rows_text(rows, 0)),
            .side = rows_number(rows, 1) >= change,
            .through_mpiio = rows_number(rows, 2) > 0,
            .nprocs = rows_number(rows, 3),
            .jobid = rows_number(rows, 4),
            .bytes = rows_real(rows, 5),
            .io_seconds = rows_real(rows, 6),
            .wall_seconds = rows_real(rows, 7),
            .fingerprint = rows_number(rows, 9),
            .mix = read_share > 0.8   ? COMPARE_READS
                   : read_share < 0.2 ? COMPARE_WRITES
                                      : COMPARE_BOTH,
        };
        comparison->synthetic |= rows_number(rows, 8) > 0;
    }
}

static int by_kind(const struct compared_run *x, const struct compared_run *y)
{
    int order = strcmp(x->program, y->program);

    order = order ? order : weir_order(x->nprocs, y->nprocs);
    return order ? order : weir_order(x->mix, y->mix);
}

static int by_kind_and_bytes(const void *a, const void *b)
{
    const struct compared_run *x = a, *y = b;
    int order = by_kind(x, y);

    return order ? order : weir_order(x->bytes, y->bytes);
}

static int by_job(const void *a, const void *b)
{
    const struct compared_run *x = a, *y = b;

    return x->side != y->side ? x->side - y->side : weir_order(x->jobid, y->jobid);
}

/* Older logs have the wall time in whole seconds. */
static void observe(struct tally_of_times *tally, const struct compared_run *runs, int64_t count,
                    bool wall)
{
    double sum = 0, step = 0, known = 0;

    for (const struct compared_run *run = runs; run < runs + count; run++) {
        double seconds = wall ? run->wall_seconds : run->io_seconds;

        if (!(seconds > 0))
            continue;
        sum += log(seconds);
        step += wall && seconds == floor(seconds) ? 1 / seconds : 0;
        known++;
    }
    if (known > 0)
        contrast_observe(tally, sum / known, step / known);
}

static enum compare_verdict verdict_of(const struct compared_case *c)
{
    bool better = fmax(c->io.low, c->wall.low) > LEAST_EFFECT;
    bool worse = fmin(c->io.high, c->wall.high) < 1 / LEAST_EFFECT;

    if (isnan(c->io.low) && isnan(c->wall.low))
        return COMPARE_TOO_FEW;
    return better && worse ? COMPARE_MIXED
           : better        ? COMPARE_HELPED
           : worse         ? COMPARE_HURT
                           : COMPARE_UNCLEAR;
}

/* The runs of a batch job share nodes and an hour, and so are one observation. If one job holds all
 * runs, both sides share those too, and each run counts. */
static struct compared_case judge(struct compared_run *runs, int64_t count)
{
    struct compared_case c = { .like = runs,
                               .through_mpiio = true,
                               .least_bytes = runs[0].bytes,
                               .most_bytes = runs[count - 1].bytes };
    struct tally_of_times io[2] = { 0 }, wall[2] = { 0 };
    bool one_job = true;

    qsort(runs, count, sizeof(*runs), by_job);
    for (int64_t i = 0; i < count; i++) {
        one_job &= runs[i].jobid == runs[0].jobid;
        c.core_seconds += fmax(runs[i].io_seconds, 0) * (double)runs[i].nprocs;
        c.runs[runs[i].side]++;
        c.through_mpiio &= runs[i].through_mpiio;
    }
    for (struct compared_run *first = runs, *end; first < runs + count; first = end) {
        for (end = first + 1;
             end < runs + count && !one_job && first->jobid > 0 && by_job(first, end) == 0;)
            end++;
        observe(&io[first->side], first, end - first, false);
        observe(&wall[first->side], first, end - first, true);
        c.observations[first->side]++;
    }
    c.io = contrast_of(io);
    c.wall = contrast_of(wall);
    c.verdict = verdict_of(&c);
    return c;
}

static int by_cost(const void *a, const void *b)
{
    const struct compared_case *x = a, *y = b;
    int order = (x->verdict == COMPARE_TOO_FEW) - (y->verdict == COMPARE_TOO_FEW);

    order = order ? order : weir_order(y->core_seconds, x->core_seconds);
    return order ? order : weir_order(x->like, y->like);
}

/* How many of the sorted runs form the first case. A clear gap among them is a better place to cut
 * than one between two runs that hardly differ. */
static int64_t case_length(const struct compared_run *runs, int64_t count)
{
    int64_t end = 1, widest = 0;
    double widest_gap = CLEAR_GAP;

    for (; end < count && by_kind(runs, &runs[end]) == 0; end++) {
        double gap = runs[end].bytes / runs[end - 1].bytes;

        if (gap > widest_gap) {
            widest_gap = gap;
            widest = end;
        }
        if (runs[end].bytes > WIDEST_BYTES * runs->bytes)
            return widest > 0 ? widest : end;
    }
    return end;
}

static int64_t count_on_both_sides(const struct comparison *comparison)
{
    struct weir_index before = { 0 };
    int64_t count = 0;

    WEIR_EACH (run, &comparison->runs)
        if (run->side == 0 && run->fingerprint >= 0)
            weir_index_add(&before, run->fingerprint);
    WEIR_EACH (run, &comparison->runs)
        count += run->side == 1 && weir_index_find(&before, run->fingerprint) >= 0;
    free(before.slots);
    return count;
}

/* Cases come in order of their programs. */
static void leave_out(struct comparison *comparison, const struct compared_case *c,
                      const struct weir_index *programs)
{
    int side = c->runs[1] > 0;
    struct unmatched_program *entry = NULL;

    for (int64_t i = max64(comparison->unmatched_programs.count - 2, 0);
         i < comparison->unmatched_programs.count; i++) {
        struct unmatched_program *old = &comparison->unmatched_programs.at[i];

        entry = old->side == side && strcmp(old->program, c->like->program) == 0 ? old : entry;
    }
    if (!entry)
        *(entry = weir_push(&comparison->unmatched_programs)) = (struct unmatched_program){
            c->like->program, side,
            .is_on_other_side =
                weir_index_find(programs, weir_hash_text(!side, c->like->program)) >= 0
        };
    entry->runs += c->runs[side];
    entry->core_seconds += c->core_seconds;
    comparison->unmatched[side] += c->runs[side];
}

static int by_unmatched_cost(const void *a, const void *b)
{
    const struct unmatched_program *x = a, *y = b;

    return x->core_seconds != y->core_seconds ? weir_order(y->core_seconds, x->core_seconds)
                                              : strcmp(x->program, y->program);
}

void comparison_judge(struct comparison *comparison)
{
    struct compared_run *runs = comparison->runs.at;
    struct weir_index programs = { 0 };

    WEIR_EACH (run, &comparison->runs)
        weir_index_add(&programs, weir_hash_text(run->side, run->program));
    comparison->on_both_sides = count_on_both_sides(comparison);
    weir_sort(&comparison->runs, by_kind_and_bytes);
    for (int64_t first = 0, end; first < comparison->runs.count; first = end) {
        end = first + case_length(runs + first, comparison->runs.count - first);

        struct compared_case c = judge(runs + first, end - first);

        if (c.runs[0] > 0 && c.runs[1] > 0)
            *weir_push(&comparison->cases) = c;
        else
            leave_out(comparison, &c, &programs);
    }
    weir_sort(&comparison->cases, by_cost);
    weir_sort(&comparison->unmatched_programs, by_unmatched_cost);
    free(programs.slots);
}

void comparison_release(struct comparison *comparison)
{
    WEIR_EACH (run, &comparison->runs)
        free(run->program);
    free(comparison->runs.at);
    free(comparison->cases.at);
    free(comparison->unmatched_programs.at);
}

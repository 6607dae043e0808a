#include "logs/analysis/findings.h"

#include <math.h>

#include "common/memory.h"
#include "logs/analysis/causes.h"

#define ALWAYS_SECONDS 60

static const char *const KINDS[FINDING_KINDS][2] = {
    [FINDING_STALL] = { "stall", "A stalled call" },
    [FINDING_DATASET] = { "dataset", "Time within HDF5 or PnetCDF" },
    [FINDING_REOPEN] = { "reopen", "Reopening a file" },
    [FINDING_METADATA] = { "metadata", "Metadata calls" },
    [FINDING_SYNC] = { "sync", "Frequent syncs" },
    [FINDING_SLOW_TARGET] = { "slow_target", "A slow Lustre target" },
    [FINDING_FINE_GRAINED] = { "fine_grained", "Fine-grained MPI-IO" },
    [FINDING_SMALL] = { "small", "Small requests" },
    [FINDING_COLLECTIVES] = { "collectives", "Missing collective I/O" },
    [FINDING_STDIO] = { "stdio", "Bulk data through STDIO" },
    [FINDING_STRIPING] = { "striping", "Too few stripes" },
    [FINDING_REPEATED] = { "repeated", "The same bytes more than once" },
    [FINDING_RANDOM] = { "random", "Random access" },
    [FINDING_IMBALANCE] = { "imbalance", "Uneven load" },
    [FINDING_STRAGGLER] = { "straggler", "A straggling rank" },
    [FINDING_UNALIGNED] = { "unaligned", "Unaligned access" },
};

int finding_kind_called(const char *name)
{
    for (int kind = 0; kind < FINDING_KINDS && name; kind++)
        if (strcmp(name, KINDS[kind][0]) == 0)
            return kind;
    return -1;
}

const char *finding_name(int kind)
{
    return KINDS[kind][0];
}

const char *finding_title(int kind)
{
    return KINDS[kind][1];
}

struct finding *diagnosis_charge(struct diagnosis *diagnosis, enum finding_kind kind, int64_t key,
                                 double seconds, double file_seconds)
{
    struct tallied_cause *cause = &diagnosis->of[kind];
    struct finding *finding = &cause->finding;
    int place = FINDING_NAMED_FILES;

    if (!(seconds > 0))
        return NULL;
    finding->kind = KINDS[kind][0];
    finding->seconds += seconds;
    finding->file_seconds += file_seconds;
    finding->files++;
    for (; place > 0 && seconds > cause->costliest[place - 1].seconds; place--)
        if (place < FINDING_NAMED_FILES)
            cause->costliest[place] = cause->costliest[place - 1];
    if (place < FINDING_NAMED_FILES)
        cause->costliest[place] = (struct charged_file){ key, seconds };
    if (place > 0)
        return NULL;
    free(finding->evidence);
    free(finding->fix);
    finding->evidence = finding->fix = NULL;
    return finding;
}

bool diagnosis_shows(const struct diagnosis *diagnosis, enum finding_kind kind,
                     const struct run *run)
{
    double seconds = diagnosis->of[kind].finding.seconds;
    double noticeable = fmax(fmin(0.5, 0.1 * run->run_seconds), 0.005 * run->run_seconds);
    /* Every run opens files. */
    double share = kind == FINDING_METADATA ? 0.1 : 0.02;

    return seconds >=
           fmin(fmax(fmax(noticeable, 0.1), share * run->waited_seconds), ALWAYS_SECONDS);
}

char *diagnosis_pack(const struct diagnosis *diagnosis, const struct run *run)
{
    unsigned left = 0;
    char *text = NULL;
    size_t length;

    for (int kind = 0; kind < FINDING_KINDS; kind++)
        left |= (unsigned)diagnosis_shows(diagnosis, kind, run) << kind;
    if (!left)
        return NULL;
    FILE *out = weir_need(open_memstream(&text, &length));

    for (int best; left; left &= ~(1U << best)) {
        best = __builtin_ctz(left);
        for (int kind = best; kind < FINDING_KINDS; kind++)
            if (left >> kind & 1 &&
                diagnosis->of[kind].finding.seconds > diagnosis->of[best].finding.seconds)
                best = kind;
        packed_put(out, finding_columns, &diagnosis->of[best].finding, 4);
    }
    return weir_need(fclose(out) == 0 ? text : NULL);
}

void diagnosis_release(struct diagnosis *diagnosis)
{
    for (struct tallied_cause *c = diagnosis->of; c < diagnosis->of + FINDING_KINDS; c++) {
        free(c->finding.names);
        free(c->finding.dataset);
        free(c->finding.evidence);
        free(c->finding.fix);
    }
}

struct findings findings_of(const struct run *run)
{
    struct findings found = { .waited_seconds = run->waited_seconds };

    if (isnan(run->waited_seconds)) {
        struct run judged = *run;

        judged.fine_sign = NULL;
        judged.mpiio_views = 0;
        causes_judge_totals(&judged, run->fine_sign);
        found.waited_seconds = judged.waited_seconds;
        found.text = judged.packed_findings;
        free(judged.fine_sign);
    } else if (run->packed_findings) {
        found.text = weir_copy(run->packed_findings);
    }
    char *rest = found.text;

    for (struct finding f; found.count < FINDING_KINDS && packed_take(&rest, finding_columns, &f);)
        if (finding_kind_called(f.kind) >= 0 && f.evidence && f.fix && f.seconds > 0) {
            found.at[found.count++] = f;
            found.explained_seconds += f.seconds;
        }
    return found;
}

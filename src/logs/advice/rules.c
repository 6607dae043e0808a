#include "logs/advice/rules.h"

#include <inttypes.h>

#include "chart/format.h"
#include "common/memory.h"
#include "darshan/schema.h"
#include "logs/analysis/grain.h"
#include "logs/analysis/stripes.h"

#define SAY(v, ...) (snprintf((v)->evidence, sizeof((v)->evidence), __VA_ARGS__) > 0)

#define MOST_MEMORY_BYTES_PER_RANK GIB

enum {
    MANY_FILES = 64
};

const char *const advice_keys[ADVICE_KINDS] = {
    [ADVICE_STRIPES] = "striping_factor",
    [ADVICE_AGGREGATE_READS] = "romio_cb_read",
    [ADVICE_AGGREGATE_WRITES] = "romio_cb_write",
    [ADVICE_MEMORY] = "weir_mem",
};

static bool is_mostly_shared(const struct file_group *g)
{
    return 2 * g->shared_files > g->files;
}

static bool stripes(const struct file_group *g, struct verdict *v)
{
    int64_t wanted = stripes_wanted(g->size, g->ranks);

    if (g->bytes[DARSHAN_WRITE] == 0 || g->stripes < 1)
        return false;
    if (is_mostly_shared(g) && stripes_are_too_few(g->stripes, wanted)) {
        snprintf(v->value, sizeof(v->value), "%" PRId64, wanted);
        return SAY(v, "%s ranks wrote a file of %s that has %" PRId64 " stripe%s.",
                   CHART_COUNT(g->ranks), CHART_SIZE(g->size), g->stripes,
                   g->stripes == 1 ? "" : "s");
    }
    strcpy(v->value, "1");
    return g->shared_files == 0 && g->files >= MANY_FILES && g->stripes > 1 &&
           g->size < STRIPES_BYTES_EACH &&
           SAY(v, "%s files of one rank each, none over %s, have up to %" PRId64 " stripes.",
               CHART_COUNT(g->files), CHART_SIZE(g->size), g->stripes);
}

static bool aggregate(const struct file_group *g, int way, struct verdict *v)
{
    int64_t calls = g->collective_calls[way], beneath = g->posix_calls[way];

    strcpy(v->value, "enable");
    return grain_is_network(g->fs_type) && grain_is_unmerged(g, way) &&
           SAY(v, "%s collective %s were not merged: they reached %s as %s calls of %s.",
               CHART_COUNT(calls), way == DARSHAN_READ ? "reads" : "writes", g->fs_type,
               CHART_COUNT(beneath), CHART_SIZE((double)g->posix_bytes[way] / (double)beneath));
}

/* A sync writes a memory file back whole, and each open asks every node. */
static bool memory(const struct usage *usage, struct verdict *v)
{
    const struct file_group *g = &usage->group;
    const char *doubt = grain_is_network(g->fs_type) ? "" : " Memory gains little on a local disk.";
    int64_t written = g->bytes[DARSHAN_WRITE];

    strcpy(v->value, "true");
    if (g->syncs > 0 || g->files - g->shared_files >= MANY_FILES ||
        g->size / max64(g->ranks, 1) > MOST_MEMORY_BYTES_PER_RANK)
        return false;
    if (written > 0 && g->bytes_read_back >= written - written / 2)
        return SAY(v, "It wrote %s, and read %s of that back in the same run.%s",
                   CHART_SIZE(written), CHART_SIZE(g->bytes_read_back), doubt);
    if (usage->read_after_s >= 0)
        return SAY(v, "It wrote %s, and the next run read them within %s.%s", CHART_SIZE(written),
                   CHART_TEXT(UNIT_SECONDS, usage->read_after_s + 1), doubt);
    return usage->written_before_s >= 0 &&
           SAY(v, "It read %s within %s of the run that wrote them.%s",
               CHART_SIZE(g->bytes[DARSHAN_READ]),
               CHART_TEXT(UNIT_SECONDS, usage->written_before_s + 1), doubt);
}

bool rules_judge(enum advice_kind kind, const struct usage *usage, struct verdict *verdict)
{
    switch (kind) {
    case ADVICE_STRIPES:
        return stripes(&usage->group, verdict);
    case ADVICE_AGGREGATE_READS:
        return aggregate(&usage->group, DARSHAN_READ, verdict);
    case ADVICE_AGGREGATE_WRITES:
        return aggregate(&usage->group, DARSHAN_WRITE, verdict);
    default:
        return memory(usage, verdict);
    }
}

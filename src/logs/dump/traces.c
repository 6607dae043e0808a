/* The lines of darshan-dxt-parser. */
#include <inttypes.h>
#include <stdio.h>

#include "common/units.h"
#include "logs/dump/lines.h"

struct layouts {
    struct weir_index index;
    WEIR_ARRAY(struct darshan_layout) all;
};

static void load_layouts(const struct darshan_log *log, struct layouts *layouts)
{
    struct darshan_layout layout = { 0 };

    darshan_start_module(log, DARSHAN_LUSTRE);
    while (darshan_layouts_next(log, &layout))
        if (weir_index_add(&layouts->index, layout.id) == layouts->all.count) {
            *weir_push(&layouts->all) = layout;
            layout = (struct darshan_layout){ 0 };
        }
    darshan_layout_release(&layout);
}

static void put_components(const struct darshan_layout *layout)
{
    int64_t next = 0;

    printf("# DXT, Lustre stripe components:\n");
    WEIR_EACH (c, &layout->components) {
        printf("#\t[Component %d] stripe_ext: %" PRId64 " - ", (int)(c - layout->components.at) + 1,
               c->start);
        if (c->end == -1)
            printf("EOF");
        else
            printf("%" PRId64, c->end);
        printf(", stripe_size: %" PRId64 ", stripe_count: %" PRId64 ", OSTs:", c->stripe_bytes,
               c->stripe_count);
        for (int64_t i = 0; i < c->stripe_count && next < layout->targets.count; i++)
            printf(" %" PRId64, layout->targets.at[next++]);
        putchar('\n');
    }
}

/* Each target that the segment touches, once for each component. */
static void put_targets(const struct darshan_layout *layout, const struct darshan_segment *segment)
{
    int64_t offset = segment->offset, end = wrapping_add(offset, segment->size), first = 0;

    WEIR_EACH (c, &layout->components) {
        int64_t stop = c->end == -1 ? end : min64(end, c->end);

        if (c->stripe_count > 0 && c->stripe_bytes > 0 && c->start >= 0 && offset >= c->start &&
            offset < stop) {
            int64_t stripe = (offset - c->start) / c->stripe_bytes;
            int64_t count = (stop - 1 - c->start) / c->stripe_bytes - stripe + 1;

            for (int64_t i = 0; i < min64(count, c->stripe_count); i++)
                printf(" [%" PRId64 "]",
                       layout->targets.at[first + (stripe + i) % c->stripe_count]);
            offset = stop;
        }
        first += c->stripe_count;
    }
    fputs(layout->components.count > 0 ? "  " : "", stdout);
}

/* The head gives the number of threads, so a second reader runs one record ahead to count them. */
static int64_t count_threads(const struct darshan_log *ahead, enum darshan_module_id id)
{
    struct darshan_trace trace;
    struct darshan_segment segment;
    struct weir_index threads = { 0 };

    if (darshan_traces_next(ahead, id, &trace))
        for (int64_t left = trace.counts[0] + trace.counts[1];
             left > 0 && darshan_segments_next(ahead, &trace, &segment); left--)
            weir_index_add(&threads, segment.thread);
    free(threads.slots);
    return max64(threads.count, 1);
}

static void put_segments(const struct darshan_log *log, enum darshan_module_id id,
                         const struct darshan_trace *trace, const struct darshan_layout *layout)
{
    struct darshan_segment segment;

    printf("# Module    Rank  Wt/Rd  Segment          Offset          Length    Start(s)      "
           "End(s)%s   Pthread-ID\n",
           layout ? "   [OST]" : "");
    for (int way = DARSHAN_WRITE; way >= DARSHAN_READ; way--)
        for (int64_t i = 0; i < trace->counts[way] && darshan_segments_next(log, trace, &segment);
             i++) {
            printf("%8s%8" PRId64 "%7s%9" PRId64 "%16" PRId64 "%16" PRId64 "%12.4f%12.4f  ",
                   darshan_module(id)->prefix, trace->rank, way == DARSHAN_READ ? "read" : "write",
                   i, segment.offset, segment.size, segment.start, segment.end);
            if (layout)
                put_targets(layout, &segment);
            if (trace->has_threads)
                printf(" %4" PRIu64 "\n", segment.thread);
            else
                printf(" N/A\n");
        }
}

void dump_traces(const struct named_log *named, enum darshan_module_id id)
{
    const struct darshan_log *log = &named->log;
    struct darshan_log *ahead = memcpy(weir_new(struct darshan_log, 1), log, sizeof(*log));
    struct layouts layouts = { 0 };
    struct darshan_trace trace;

    ahead->region = region_create();
    if (id == DARSHAN_DXT_POSIX)
        load_layouts(log, &layouts);
    darshan_start_module(ahead, id);
    darshan_start_module(log, id);
    while (darshan_traces_next(log, id, &trace) && !ferror(stdout)) {
        struct place place = lines_place_of(named, trace.id);
        int64_t at =
            strcmp(place.type, "lustre") == 0 ? weir_index_find(&layouts.index, trace.id) : -1;

        printf("\n# DXT, file_id: %" PRIu64 ", file_name: %s\n"
               "# DXT, rank: %" PRId64 ", hostname: %s\n"
               "# DXT, number of threads: %" PRId64 "\n"
               "# DXT, write_count: %" PRId64 ", read_count: %" PRId64 "\n"
               "# DXT, mnt_pt: %s, fs_type: %s\n",
               trace.id, place.name, trace.rank, lines_defuse(trace.host),
               trace.has_threads ? count_threads(ahead, id) : 1, trace.counts[DARSHAN_WRITE],
               trace.counts[DARSHAN_READ], place.point, place.type);
        const struct darshan_layout *layout = at >= 0 ? &layouts.all.at[at] : NULL;

        if (layout)
            put_components(layout);
        put_segments(log, id, &trace, layout);
    }
    WEIR_EACH (layout, &layouts.all)
        darshan_layout_release(layout);
    free(layouts.all.at);
    free(layouts.index.slots);
    region_destroy(ahead->region);
    free(ahead);
}

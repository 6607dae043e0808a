/* The lines of --base, --total, --perf and --file for the modules of a 3.x log. */
#include <inttypes.h>
#include <stdio.h>

#include "darshan/total.h"
#include "logs/dump/dump.h"
#include "logs/dump/lines.h"

/* What all lines of a record have before and after the field. */
struct frame {
    char *start, *end;
};

static struct frame frame_of(enum darshan_module_id id, int64_t rank, uint64_t record_id,
                             struct place place)
{
    return (struct frame){
        weir_print("%s\t%" PRId64 "\t%" PRIu64 "\t%s", darshan_module(id)->name, rank, record_id,
                   darshan_module(id)->prefix),
        weir_print("\t%s\t%s\t%s\n", place.name, place.point, place.type),
    };
}

static void frame_release(struct frame *frame)
{
    free(frame->start);
    free(frame->end);
}

#define PUT_LINE(frame, format, ...)                                                               \
    printf("%s" format "%s", (frame).start, __VA_ARGS__, (frame).end)

static char *format_uuid(char *text, const unsigned char uuid[16])
{
    for (int i = 0; i < 16; i++)
        text += sprintf(text, i >= 4 && i <= 10 && i % 2 == 0 ? "-%02x" : "%02x", uuid[i]);
    return text;
}

static void put_record(const struct named_log *named, enum darshan_module_id id,
                       const struct darshan_record *record)
{
    const struct darshan_module *module = darshan_module(id);
    struct place place = lines_place_of(named, record->id);
    char container[80], object[48];

    if (id == DARSHAN_DFS || id == DARSHAN_DAOS) {
        format_uuid(stpcpy(format_uuid(container, record->pool), ":"), record->container);
        place = (struct place){ place.name, container, "N/A" };
    }
    if (id == DARSHAN_DAOS) {
        snprintf(object, sizeof(object), "%" PRIu64 ".%" PRIu64, record->object[0],
                 record->object[1]);
        place.name = object;
    }
    if (id == DARSHAN_BGQ && weir_index_find(&named->index, record->id) < 0)
        place.name = "darshan-bgq-record";
    struct frame frame = frame_of(id, record->rank, record->id, place);

    for (int i = 0; i < module->field_count; i++) {
        printf("%s%s\t", frame.start, module->fields[i].name);
        lines_put_value(&module->fields[i], record->values[i]);
        fputs(frame.end, stdout);
    }
    frame_release(&frame);
}

static void put_performance(const struct darshan_tally *tally)
{
    struct tally_rank slowest = darshan_tally_slowest(tally);
    double seconds = slowest.seconds + tally->shared_seconds;

    printf("\n# performance\n# -----------\n"
           "# total_bytes: %" PRId64 "\n"
           "# unique files: slowest_rank_io_time: %f\n"
           "# unique files: slowest_rank_meta_only_time: %f\n"
           "# unique files: slowest_rank_rw_only_time: %f\n"
           "# unique files: slowest_rank: %" PRId64 "\n"
           "# shared files: time_by_slowest: %f\n"
           "# agg_time_by_slowest: %f # seconds\n"
           "# agg_perf_by_slowest: %f # MiB/s\n",
           tally->bytes, slowest.seconds, slowest.meta_seconds, slowest.transfer_seconds,
           slowest.rank, tally->shared_seconds, seconds,
           lines_mib_per_second(tally->bytes, seconds));
}

void dump_records(const struct named_log *named, enum darshan_module_id id, unsigned parts)
{
    struct darshan_records records;
    struct darshan_total total = { 0 };
    struct darshan_tally tally = { 0 };
    struct tally_line lines[TALLY_CLASSES];

    parts &= darshan_module(id)->has_totals ? ~0U : DUMP_BASE;
    darshan_records_start(&records, &named->log, id);
    while (darshan_records_next(&records) && !ferror(stdout)) {
        if (parts & DUMP_BASE)
            put_record(named, id, &records.record);
        if (parts & DUMP_TOTAL)
            darshan_total_add(&total, id, &records.record);
        if (parts & (DUMP_PERF | DUMP_FILE))
            darshan_tally_add(&tally, id, &records.record);
    }
    /* Totals of a part would pass for those of the whole. */
    parts &= region_damage(named->log.region) || named->log.modules[id].size == 0 ? 0 : ~0U;
    if (parts & DUMP_TOTAL) {
        putchar('\n');
        lines_put_totals(id, total.values);
    }
    if (parts & DUMP_FILE) {
        printf("\n# Total file counts\n# -----\n"
               "# <file_type> <file_count> <total_bytes> <max_byte_offset>\n");
        darshan_tally_classify(&tally, lines);
        lines_put_files(lines);
    }
    if (parts & DUMP_PERF)
        put_performance(&tally);
    darshan_tally_release(&tally);
}

static const char *pattern_name(int64_t pattern)
{
    return pattern == 0   ? "raid0"
           : pattern == 2 ? "mdt"
           : pattern == 4 ? "raid0,overstriped"
           : pattern == 8 ? "foreign"
                          : "N/A";
}

static const char *format_flags(char text[128], int64_t flags)
{
    static const char *const names[] = { "stale",    "prefrd",  "prefwr",    "offline",
                                         "init",     "nosync",  "extension", "parity",
                                         "compress", "partial", "nocompr",   "neg" };
    char *end = text;

    for (int bit = 0; bit < WEIR_COUNT_OF(names); bit++)
        if ((uint64_t)flags >> bit & 1)
            end += sprintf(end, "%s%s", end == text ? "" : ",", names[bit]);
    return flags == -1 ? "N/A" : end == text ? "0" : text;
}

static void put_layout(struct frame frame, struct darshan_layout *layout)
{
    const int64_t *target = layout->targets.at;
    char flags[128];
    int k = 0;

    PUT_LINE(frame, "NUM_COMPONENTS\t%" PRId64, layout->components.count);
    PUT_LINE(frame, "NUM_STRIPES\t%" PRId64, layout->targets.count);
    WEIR_EACH (c, &layout->components) {
        k++;
        PUT_LINE(frame, "COMP%d_STRIPE_SIZE\t%" PRId64, k, c->stripe_bytes);
        PUT_LINE(frame, "COMP%d_STRIPE_COUNT\t%" PRId64, k, c->stripe_count);
        PUT_LINE(frame, "COMP%d_STRIPE_PATTERN\t%s", k, pattern_name(c->pattern));
        PUT_LINE(frame, "COMP%d_FLAGS\t%s", k, format_flags(flags, c->flags));
        PUT_LINE(frame, "COMP%d_EXT_START\t%" PRId64, k, c->start);
        PUT_LINE(frame, "COMP%d_EXT_END\t%" PRId64, k, c->end);
        PUT_LINE(frame, "COMP%d_MIRROR_ID\t%" PRId64, k, c->mirror);
        PUT_LINE(frame, "COMP%d_POOL_NAME\t%s", k, c->pool[0] ? lines_defuse(c->pool) : "N/A");
        for (int64_t j = 0; j < c->stripe_count; j++)
            PUT_LINE(frame, "COMP%d_OST_ID_%" PRId64 "\t%" PRId64, k, j, *target++);
    }
}

void dump_layouts(const struct named_log *named)
{
    struct darshan_layout layout = { 0 };

    darshan_start_module(&named->log, DARSHAN_LUSTRE);
    while (darshan_layouts_next(&named->log, &layout) && !ferror(stdout)) {
        struct frame frame =
            frame_of(DARSHAN_LUSTRE, layout.rank, layout.id, lines_place_of(named, layout.id));

        put_layout(frame, &layout);
        frame_release(&frame);
    }
    darshan_layout_release(&layout);
}

void dump_heatmaps(const struct named_log *named)
{
    struct darshan_heatmap heatmap = { 0 };

    darshan_start_module(&named->log, DARSHAN_HEATMAP);
    while (darshan_heatmaps_next(&named->log, &heatmap) && !ferror(stdout)) {
        struct frame frame =
            frame_of(DARSHAN_HEATMAP, heatmap.rank, heatmap.id, lines_place_of(named, heatmap.id));

        PUT_LINE(frame, "F_BIN_WIDTH_SECONDS\t%f", heatmap.bin_seconds);
        for (int way = 0; way < 2; way++)
            for (int64_t i = 0; i < heatmap.bins.count; i++)
                PUT_LINE(frame, "%s_BIN_%" PRId64 "\t%" PRId64,
                         way == DARSHAN_READ ? "READ" : "WRITE", i, heatmap.bins.at[i].bytes[way]);
        frame_release(&frame);
    }
    free(heatmap.bins.at);
}

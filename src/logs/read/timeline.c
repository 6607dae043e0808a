#include "logs/read/timeline.h"

#include <limits.h>
#include <math.h>
#include <sys/mman.h>

#include "darshan/records.h"

enum {
    SEGMENTS_BETWEEN_RELEASES = 1 << 18,
    MOST_OFFSET_CELLS = 1 << 29
};

struct drawing {
    struct timeline *timeline;
    const struct darshan_log *log;
    const struct digest *digest;
    bool is_mapped;
    double delay; /* from the job's start to the log's */
    uint64_t mpiio_heat_map;
};

static double place_of(const struct drawing *d, double seconds)
{
    double place = (seconds + d->delay) / d->timeline->seconds * TIMELINE_BINS;

    return place > 0 ? fmin(place, TIMELINE_BINS - 1e-9) : 0;
}

static void spread(double bins[TIMELINE_BINS], double from, double to, double bytes)
{
    if ((int)to <= (int)from) {
        bins[(int)from] += bytes;
        return;
    }
    for (int bin = (int)from; bin <= (int)to; bin++)
        bins[bin] += bytes * (fmin(to, bin + 1) - fmax(from, bin)) / (to - from);
}

static int row_of(const struct drawing *d, int64_t rank)
{
    const struct timeline *t = d->timeline;

    return (int)(min64(t->ranks_seen + rank, t->ranks - 1) * timeline_rows(t) / t->ranks);
}

static void add_span(struct drawing *d, int64_t rank, int way, double start, double end,
                     double bytes)
{
    struct timeline *t = d->timeline;
    double from = place_of(d, start), to = place_of(d, end);

    if (!(bytes > 0) || rank < DARSHAN_ALL_RANKS || rank >= d->log->job.nprocs)
        return;
    int first = row_of(d, max64(rank, 0)),
        last = rank < 0 ? row_of(d, d->log->job.nprocs - 1) : first;

    for (int row = first; row <= last; row++)
        spread(t->by_rank[way][row], from, to, bytes / (last - first + 1));
    for (int bin = (int)fmax(from, floor(to) - 1); bin <= (int)to && rank >= 0; bin++) {
        float weight = (float)(bytes / fmax(to - from, 1));

        if (weight > t->ending[first][bin].bytes)
            t->ending[first][bin] = (struct heaviest_rank){ (int32_t)rank, weight };
    }
}

static int64_t bytes_of(const struct digest_file *file)
{
    return file->storage.bytes[0] + file->storage.bytes[1];
}

static struct traced_file *traced_file(struct timeline *t, uint64_t id)
{
    for (int i = 0; i < t->file_count; i++)
        if (t->files[i].id == id)
            return &t->files[i];
    return NULL;
}

static void choose_files(struct drawing *d)
{
    struct timeline *t = d->timeline;

    while (t->file_count < TIMELINE_FILES) {
        const struct digest_file *best = NULL;

        WEIR_EACH (file, &d->digest->files)
            if (bytes_of(file) > max64(best ? bytes_of(best) : 0, 2 * file->storage.stream_bytes) &&
                !traced_file(t, file->id))
                best = file;
        if (!best)
            return;
        t->files[t->file_count].id = best->id;
        t->files[t->file_count++].size = max64(best->top_offset[0], best->top_offset[1]) + 1;
    }
}

static void read_names(struct drawing *d)
{
    static const char mpiio[] = "heatmap:MPIIO";
    struct darshan_name name;

    darshan_start_names(d->log);
    while (darshan_names_next(d->log, &name)) {
        struct traced_file *file = traced_file(d->timeline, name.id);

        if (file && !file->name && name.length > 0)
            file->name = run_text(name.text, (int)min64(name.length, PATH_MAX));
        if (name.length == sizeof(mpiio) - 1 && memcmp(name.text, mpiio, name.length) == 0)
            d->mpiio_heat_map = name.id;
    }
}

static void release_pages(const struct drawing *d)
{
    const unsigned char *start = d->log->bytes.start;

    if (d->is_mapped)
        madvise((void *)start, d->log->bytes.size, MADV_DONTNEED);
}

static void add_segment(struct drawing *d, struct traced_file *file, int way,
                        const struct darshan_segment *s)
{
    if (s->offset < 0 || s->size <= 0 || s->offset >= file->size)
        return;
    double rows = TIMELINE_ROWS / (double)file->size;
    int first = (int)((double)s->offset * rows);
    int last = (int)fmin(((double)s->offset + (double)s->size - 1) * rows, TIMELINE_ROWS - 1);

    double from = place_of(d, s->start), to = place_of(d, s->end);

    /* No real trace has so many calls that each cover much of the file and of the run. */
    if ((d->timeline->offset_cells += (int64_t)((last - first + 1) * fmax(to - from, 1))) >
        MOST_OFFSET_CELLS) {
        last = first;
        to = from;
    }
    for (int row = first; row <= last; row++)
        spread(file->by_offset[way][row], from, to, (double)s->size / (last - first + 1));
    file->segments++;
}

static void read_trace(struct drawing *d, enum darshan_module_id id, bool draws_ranks)
{
    struct darshan_segment segment;
    struct darshan_trace trace;
    int64_t seen = 0;

    darshan_start_module(d->log, id);
    while (darshan_traces_next(d->log, id, &trace)) {
        struct traced_file *file = traced_file(d->timeline, trace.id);

        for (int64_t i = 0; i < trace.counts[0] + trace.counts[1] &&
                            darshan_segments_next(d->log, &trace, &segment);
             i++) {
            int way = i < trace.counts[DARSHAN_WRITE] ? DARSHAN_WRITE : DARSHAN_READ;

            if (draws_ranks)
                add_span(d, trace.rank, way, segment.start, segment.end, (double)segment.size);
            if (file)
                add_segment(d, file, way, &segment);
            if (seen++ % SEGMENTS_BETWEEN_RELEASES == 0)
                release_pages(d);
        }
    }
}

/* MPI-IO's bytes show again in POSIX, unless that has missed them. */
static void read_heat_maps(struct drawing *d)
{
    const struct run *run = d->digest->run;
    bool wants_mpiio = run->sides[0].bytes + run->sides[1].bytes <
                           (run->sides[0].mpiio_bytes + run->sides[1].mpiio_bytes) / 2 &&
                       !run->posix_partial;
    struct darshan_heatmap map = { 0 };

    darshan_start_module(d->log, DARSHAN_HEATMAP);
    while (darshan_heatmaps_next(d->log, &map))
        for (int bin = 0; bin < map.bins.count && (map.id == d->mpiio_heat_map) == wants_mpiio;
             bin++)
            for (int way = 0; way < 2; way++)
                add_span(d, map.rank, way, bin * map.bin_seconds, (bin + 0.999) * map.bin_seconds,
                         (double)map.bins.at[bin].bytes[way]);
    free(map.bins.at);
}

static void read_records(struct drawing *d, enum darshan_module_id id)
{
    const struct darshan_module *module = darshan_module(id);
    const int starts[] = { darshan_field_index(module, "F_READ_START_TIMESTAMP"),
                           darshan_field_index(module, "F_WRITE_START_TIMESTAMP") };
    const int ends[] = { darshan_field_index(module, "F_READ_END_TIMESTAMP"),
                         darshan_field_index(module, "F_WRITE_END_TIMESTAMP") };
    struct darshan_records records;
    const union darshan_value *values = records.record.values;

    for (darshan_records_start(&records, d->log, id); darshan_records_next(&records);)
        for (int way = 0; way < 2; way++) {
            int64_t bytes = digest_count(&records.record, module->roles.bytes[way]);
            int slowest = module->roles.slowest_rank;
            int64_t own = records.record.rank < 0
                              ? min64(digest_count(&records.record, slowest + 1), bytes)
                              : 0;
            bool is_serial = own > bytes - bytes / 10;

            add_span(d, is_serial ? values[slowest].number : records.record.rank, way,
                     values[starts[way]].real, values[ends[way]].real, (double)bytes);
        }
}

/* A file's bytes are taken to lie evenly over its extent. */
static void add_layout(struct timeline *t, const struct darshan_layout *layout,
                       const struct digest_file *file)
{
    double size = (double)max64(digest_file_size(file), 1);
    double bytes = (double)bytes_of(file);
    const int64_t *target = layout->targets.at;

    if (file->upper)
        bytes = fmax(bytes, (double)file->upper->layers->bytes[DARSHAN_WRITE]);
    WEIR_EACH (c, &layout->components) {
        double extent = (c->end < 0 ? size : fmin(size, (double)c->end)) - (double)c->start;
        double used =
            fmin(ceil(extent / fmax((double)c->stripe_bytes, 1)), (double)c->stripe_count);

        for (int64_t i = 0; (double)i < used; i++) {
            int64_t at = weir_index_add(&t->target_index, target[i]);

            if (at == t->targets.count)
                weir_push(&t->targets)->target = target[i];
            t->targets.at[at].bytes += bytes * extent / size / used;
        }
        target += c->stripe_count;
    }
}

static void read_layouts(struct drawing *d)
{
    struct darshan_layout layout = { 0 };
    struct weir_index seen = { 0 };

    darshan_start_module(d->log, DARSHAN_LUSTRE);
    for (int64_t count = 0; darshan_layouts_next(d->log, &layout); count = seen.count) {
        const struct digest_file *file = digest_file(d->digest, layout.id);

        if (weir_index_add(&seen, layout.id) == count && file)
            add_layout(d->timeline, &layout, file);
    }
    darshan_layout_release(&layout);
    free(seen.slots);
}

static bool has(const struct darshan_log *log, enum darshan_module_id id)
{
    return log->modules[id].size > 0 && !darshan_module_fault(log, id);
}

static void note_damage(const struct drawing *d)
{
    if (region_damage(d->log->region))
        d->timeline->damage = region_damage(d->log->region);
}

void timeline_add_log(struct timeline *t, const struct darshan_log *log,
                      const struct digest *digest, bool is_mapped)
{
    struct drawing d = { t, log, digest, is_mapped, .delay = (double)(log->job.start - t->start) };
    enum darshan_module_id trace =
        has(log, DARSHAN_DXT_POSIX) ? DARSHAN_DXT_POSIX : DARSHAN_DXT_MPIIO;
    enum timeline_source source = has(log, trace) && !log->modules[trace].partial ? TIMELINE_TRACE
                                  : has(log, DARSHAN_HEATMAP) ? TIMELINE_HEAT_MAP
                                  : has(log, trace)           ? TIMELINE_CUT_TRACE
                                                              : TIMELINE_RECORDS;

    if (has(log, trace))
        choose_files(&d);
    read_names(&d);
    if (has(log, trace))
        read_trace(&d, trace, source != TIMELINE_HEAT_MAP);
    note_damage(&d);
    if (source == TIMELINE_HEAT_MAP)
        read_heat_maps(&d);
    note_damage(&d);
    for (enum darshan_module_id id = 0; id < DARSHAN_MODULES && source == TIMELINE_RECORDS; id++)
        if (has(log, id) && (id == DARSHAN_POSIX || id == DARSHAN_STDIO || id == DARSHAN_DFS))
            read_records(&d, id);
    if (has(log, DARSHAN_LUSTRE))
        read_layouts(&d);
    t->logs[source]++;
    t->ranks_seen += log->job.nprocs;
}

void timeline_destroy(struct timeline *timeline)
{
    for (int i = 0; i < timeline->file_count; i++)
        free(timeline->files[i].name);
    free(timeline->target_index.slots);
    free(timeline->targets.at);
    free(timeline);
}

#include "logs/demo/writer.h"

#include <libdeflate.h>

#include "common/hash.h"
#include "common/memory.h"
#include "darshan/log.h"

enum {
    HEADER_BYTES = 1328,
    NAMES_AT = 32,
    VERSIONS_AT = 1072
};

typedef WEIR_ARRAY(unsigned char) buffer;

struct writer {
    struct libdeflate_compressor *compressor;
    buffer job, names, posix, mpiio, lustre, log;
};

struct writer *writer_create(void)
{
    struct writer *writer = weir_new(struct writer, 1);

    writer->compressor = weir_need(libdeflate_alloc_compressor(1));
    return writer;
}

void writer_destroy(struct writer *writer)
{
    libdeflate_free_compressor(writer->compressor);
    free(writer->job.at);
    free(writer->names.at);
    free(writer->posix.at);
    free(writer->mpiio.at);
    free(writer->lustre.at);
    free(writer->log.at);
    free(writer);
}

/* Appends zeros. */
static unsigned char *extend(buffer *b, size_t size)
{
    b->at = weir_grow(b->at, &b->capacity, b->count += (int64_t)size, 1);
    return memset(b->at + b->count - size, 0, size);
}

/* In this machine's byte order, as Darshan does. */
#define PUT(b, ...)                                                                                \
    memcpy(extend(b, sizeof((int64_t[]){ __VA_ARGS__ })), (int64_t[]){ __VA_ARGS__ },              \
           sizeof((int64_t[]){ __VA_ARGS__ }))

static void put_text(buffer *b, const char *text, size_t room)
{
    memcpy(extend(b, room), text, strnlen(text, room));
}

static void put_record(buffer *b, enum darshan_module_id module, int64_t id,
                       const struct darshan_record *record)
{
    size_t size = darshan_module(module)->field_count * sizeof(record->values[0]);

    PUT(b, id, record->rank);
    memcpy(extend(b, size), record->values, size);
}

void writer_add_mpiio(struct writer *writer, const char *path, const struct darshan_record *record)
{
    put_record(&writer->mpiio, DARSHAN_MPIIO, (int64_t)weir_hash_text(0, path), record);
}

void writer_add_file(struct writer *writer, const char *path, struct darshan_record *record,
                     int64_t target)
{
    int64_t id = (int64_t)weir_hash_text(0, path);

    PUT(&writer->names, id);
    put_text(&writer->names, path, strlen(path) + 1);
    put_record(&writer->posix, DARSHAN_POSIX, id, record);
    if (target >= 0)
        PUT(&writer->lustre, id, record->rank, 0, 1, 0, 1 << 20, 1, target);
}

/* Empties the content. `at` is the place of its offset and size in the header, or 0. */
static void put_region(struct writer *writer, buffer *content, int at)
{
    size_t room = libdeflate_zlib_compress_bound(writer->compressor, content->count);
    int64_t extent[] = { writer->log.count, 0 };
    unsigned char *to = extend(&writer->log, room);

    if (content->count > 0)
        extent[1] = (int64_t)libdeflate_zlib_compress(writer->compressor, content->at,
                                                      content->count, to, room);
    writer->log.count = extent[0] + extent[1];
    if (at > 0)
        memcpy(writer->log.at + at, extent, sizeof(extent));
    content->count = 0;
}

static void put_module(struct writer *writer, buffer *content, enum darshan_module_id id,
                       uint32_t version)
{
    put_region(writer, content, NAMES_AT + 16 + 16 * ((int)id + 1));
    memcpy(writer->log.at + VERSIONS_AT + 4 * (id + 1), &version, sizeof(version));
}

struct darshan_bytes writer_finish(struct writer *writer, const struct written_job *job)
{
    static const char mounts[] = "\nlustre\t/scratch\nlustre\t/project\next4\t/";

    writer->log.count = 0;
    put_text(&writer->log, "3.41", 8);
    PUT(&writer->log, DARSHAN_MAGIC);
    extend(&writer->log, HEADER_BYTES - writer->log.count);
    PUT(&writer->job, job->uid, job->start, 0, job->end, 0, job->nprocs, job->jobid);
    put_text(&writer->job, "weir_synthetic=1\n", DARSHAN_METADATA_BYTES);
    put_text(&writer->job, job->exe, strlen(job->exe));
    put_text(&writer->job, mounts, sizeof(mounts));
    put_region(writer, &writer->job, 0);
    put_region(writer, &writer->names, NAMES_AT);
    put_module(writer, &writer->posix, DARSHAN_POSIX, 4);
    put_module(writer, &writer->mpiio, DARSHAN_MPIIO, 3);
    put_module(writer, &writer->lustre, DARSHAN_LUSTRE, 1);
    return (struct darshan_bytes){ writer->log.at, writer->log.count };
}

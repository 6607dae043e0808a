/* libdeflate is much the faster, but inflates only whole streams. zlib takes over for a stream that
 * does not fit into the buffer. */
#include "darshan/region.h"

#define ZLIB_CONST
#include <bzlib.h>
#include <libdeflate.h>
#include <zlib.h>

#include "common/memory.h"
#include "common/units.h"

#define BUFFER_BYTES (48 * MIB)
#define STEP_BYTES (256 * KIB)
#define FREE_INFLATION_BYTES (16 * MIB)

static const char CORRUPT[] = "its compressed data is corrupt or cut short";

struct region {
    enum darshan_compression compression;
    struct darshan_bytes stored; /* not yet inflated */
    struct darshan_bytes ready;  /* not yet taken */
    int64_t allowance;
    const char *damage;

    unsigned char *buffer;
    struct libdeflate_decompressor *whole;
    bool in_zlib, in_bzip2;
    z_stream zlib;
    bz_stream bzip2;
};

struct region *region_create(void)
{
    struct region *region = weir_new(struct region, 1);

    region->buffer = weir_need(malloc(BUFFER_BYTES));
    region->whole = weir_need(libdeflate_alloc_decompressor());
    return region;
}

static void end_stream(struct region *region)
{
    if (region->in_zlib)
        inflateEnd(&region->zlib);
    if (region->in_bzip2)
        BZ2_bzDecompressEnd(&region->bzip2);
    region->in_zlib = region->in_bzip2 = false;
}

void region_destroy(struct region *region)
{
    if (!region)
        return;
    end_stream(region);
    libdeflate_free_decompressor(region->whole);
    free(region->buffer);
    free(region);
}

void region_start(struct region *region, struct darshan_bytes stored,
                  enum darshan_compression compression)
{
    struct darshan_bytes none = { region->buffer, 0 };

    end_stream(region);
    region->compression = compression;
    region->stored = compression == DARSHAN_UNCOMPRESSED ? none : stored;
    region->ready = compression == DARSHAN_UNCOMPRESSED ? stored : none;
    region->allowance = FREE_INFLATION_BYTES + DARSHAN_MOST_INFLATION * stored.size;
    region->damage = NULL;
}

bool region_fail(struct region *region, const char *cause)
{
    region->damage = region->damage ? region->damage : cause;
    return false;
}

const char *region_damage(const struct region *region)
{
    return region->damage;
}

static void advance(struct region *region, int64_t consumed, int64_t produced)
{
    region->stored.start += consumed;
    region->stored.size -= consumed;
    region->ready.size += produced;
    if ((region->allowance -= produced) < 0)
        region_fail(region, "it inflates more than 400-fold, as no real log does");
}

static void inflate_step(struct region *region, unsigned char *to)
{
    z_stream *stream = &region->zlib;
    int64_t offered = min64(region->stored.size, GIB);

    stream->next_in = region->stored.start;
    stream->avail_in = (unsigned)offered;
    stream->next_out = to;
    stream->avail_out = STEP_BYTES;
    int rc = inflate(stream, Z_NO_FLUSH);

    advance(region, offered - stream->avail_in, STEP_BYTES - stream->avail_out);
    if (rc == Z_STREAM_END)
        end_stream(region);
    else if (rc != Z_OK)
        region_fail(region, CORRUPT);
}

static void inflate_stream(struct region *region, unsigned char *to)
{
    size_t consumed, produced;
    enum libdeflate_result rc =
        libdeflate_zlib_decompress_ex(region->whole, region->stored.start, region->stored.size, to,
                                      region->buffer + BUFFER_BYTES - to, &consumed, &produced);

    region->zlib = (z_stream){ 0 };
    if (rc == LIBDEFLATE_SUCCESS)
        advance(region, (int64_t)consumed, (int64_t)produced);
    else if (rc == LIBDEFLATE_INSUFFICIENT_SPACE && inflateInit(&region->zlib) == Z_OK)
        region->in_zlib = true;
    else
        region_fail(region, CORRUPT);
}

static void bunzip_step(struct region *region, unsigned char *to)
{
    bz_stream *stream = &region->bzip2;
    int64_t offered = min64(region->stored.size, GIB);

    if (!region->in_bzip2) {
        *stream = (bz_stream){ 0 };
        weir_need(BZ2_bzDecompressInit(stream, 0, 0) == BZ_OK ? stream : NULL);
        region->in_bzip2 = true;
    }
    stream->next_in = (char *)region->stored.start;
    stream->avail_in = (unsigned)offered;
    stream->next_out = (char *)to;
    stream->avail_out = STEP_BYTES;
    int rc = BZ2_bzDecompress(stream);

    advance(region, offered - stream->avail_in, STEP_BYTES - stream->avail_out);
    if (rc == BZ_STREAM_END)
        end_stream(region);
    else if (rc != BZ_OK || (stream->avail_in == offered && stream->avail_out == STEP_BYTES))
        region_fail(region, CORRUPT);
}

static bool has_more_stored(const struct region *region)
{
    return !region->damage && (region->stored.size > 0 || region->in_zlib || region->in_bzip2);
}

/* Out of line, so that taking what is ready stays cheap. */
static __attribute__((noinline)) void refill(struct region *region, int64_t wanted)
{
    region->ready.start = memmove(region->buffer, region->ready.start, region->ready.size);
    while (region->ready.size < min64(wanted, REGION_MOST_TAKEN) && has_more_stored(region)) {
        unsigned char *to = region->buffer + region->ready.size;

        if (region->compression == DARSHAN_BZIP2)
            bunzip_step(region, to);
        else if (region->in_zlib)
            inflate_step(region, to);
        else
            inflate_stream(region, to);
    }
}

struct darshan_bytes region_look(struct region *region, int64_t wanted)
{
    if (region->ready.size < wanted && has_more_stored(region))
        refill(region, wanted);
    return region->ready;
}

const unsigned char *region_take(struct region *region, int64_t size)
{
    struct darshan_bytes ready = region_look(region, size);

    if (ready.size < size || region->damage) {
        region_fail(region, "it ends in the middle of a record");
        return NULL;
    }
    region->ready.start += size;
    region->ready.size -= size;
    return ready.start;
}

bool region_continues(struct region *region)
{
    return region_look(region, 1).size > 0 && !region->damage;
}

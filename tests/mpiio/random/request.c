#include "random/request.h"

#include <stdlib.h>
#include <string.h>

#include "random/types.h"

static int64_t least(int64_t left, int64_t right)
{
    return left < right ? left : right;
}

/* MPI applies displacements to this address, so it may lie outside any object. */
static void *moved(const void *address, int64_t bytes)
{
    return (void *)((uintptr_t)address + bytes);
}

static uint8_t *pack(const void *origin, int count, MPI_Datatype type)
{
    int size_bytes = (int)(count * type_shape(type).size);
    uint8_t *packed = bytes_repeated(size_bytes, 0);

    MPI_Pack(origin, count, type, packed, size_bytes, &(int){ 0 }, MPI_COMM_SELF);
    return packed;
}

/* Replaces part of the data that `count` copies of `type` select. */
static void overlay(void *origin, int count, MPI_Datatype type, int64_t skipped_bytes,
                    const uint8_t *stream, int stream_bytes)
{
    if (stream_bytes == 0)
        return;

    uint8_t *packed = pack(origin, count, type);
    memcpy(packed + skipped_bytes, stream, stream_bytes);
    MPI_Unpack(packed, (int)(count * type_shape(type).size), &(int){ 0 }, origin, count, type,
               MPI_COMM_SELF);
    free(packed);
}

static int64_t skipped_bytes(const struct request *request)
{
    return request->offset * type_shape(request->etype).size;
}

static int tiles(const struct request *request)
{
    return (int)((skipped_bytes(request) + request->size_bytes) /
                 type_shape(request->filetype).size) +
           1;
}

int64_t request_image_bytes(const struct request *request)
{
    struct type_shape tile = type_shape(request->filetype);

    return request->displacement + (tiles(request) - 1) * tile.extent + tile.end;
}

uint8_t *request_gather(const struct request *request, const uint8_t *image)
{
    uint8_t *packed = pack(image + request->displacement, tiles(request), request->filetype);

    return memmove(packed, packed + skipped_bytes(request), request->size_bytes);
}

void request_scatter(const struct request *request, const uint8_t *stream, uint8_t *image)
{
    overlay(image + request->displacement, tiles(request), request->filetype,
            skipped_bytes(request), stream, request->size_bytes);
}

struct buffer request_buffer(const struct request *request, const uint8_t *stream, int stream_bytes)
{
    struct type_shape shape = type_shape(request->memory_type);
    struct buffer buffer = { 0 };

    if (request->count)
        buffer.size_bytes = (request->count - 1) * shape.extent + shape.end - shape.first;
    buffer.bytes = bytes_repeated(buffer.size_bytes, UNTOUCHED);
    buffer.origin = moved(buffer.bytes, -shape.first);
    overlay(buffer.origin, request->count, request->memory_type, 0, stream, stream_bytes);
    return buffer;
}

static int64_t pieces_per_tile(MPI_Datatype filetype)
{
    struct type_shape tile = type_shape(filetype);
    uint8_t *ones = bytes_repeated(tile.size, 1);
    uint8_t *marks = bytes_repeated(tile.end + 1, 0);
    int64_t pieces = 0;

    overlay(marks, 1, filetype, 0, ones, (int)tile.size);
    for (const uint8_t *at = marks; (at = memchr(at, 1, marks + tile.end - at)); pieces++)
        at = rawmemchr(at, 0);
    free(marks);
    free(ones);
    REQUIRE(pieces > 0);
    return pieces;
}

/* Chooses the memory type, and how much of the view to move. */
static void choose_amount(const struct test *test, uint64_t *random, int64_t span_bytes,
                          struct request *request)
{
    struct type_shape tile = type_shape(request->filetype);
    int64_t element_bytes = type_shape(request->etype).size;
    bool slow = test->method->call_per_piece || !test->site->has_locks;
    int64_t most_pieces = (slow ? 4000 : 400000) / test->ranks;
    int64_t wanted_bytes = least(span_bytes * tile.size / tile.extent,
                                 most_pieces * tile.size / pieces_per_tile(request->filetype)) +
                           element_bytes;
    struct type_rules rules = { random, request->etype, element_bytes, false, false };

    if (request->etype == MPI_BYTE)
        rules.element = MPI_DATATYPE_NULL;
    request->memory_type = type_random(&rules, wanted_bytes);

    struct type_shape item = type_shape(request->memory_type);
    int64_t most = least(wanted_bytes / item.size, 2 * span_bytes / item.extent) + 1;
    request->count = random_between(random, 0, 9) ? (int)random_between(random, most / 2, most) : 0;
    while (request->count * item.size > 2 * wanted_bytes + 64)
        request->count--;
    request->size_bytes = (int)(request->count * item.size);
    request->offset =
        random_between(random, 0, 2) ? random_between(random, 0, 2 * tile.size / element_bytes) : 0;
    request->seed = random_next(random);
}

/* All ranks have the same type, one element apart. */
static void interleave_elements(const struct test *test, uint64_t *random, int64_t span_bytes,
                                bool writes, struct request *requests)
{
    const MPI_Datatype elements[] = { MPI_BYTE, MPI_SHORT, MPI_INT, MPI_DOUBLE,
                                      MPI_C_DOUBLE_COMPLEX };
    MPI_Datatype element = elements[random_between(random, 0, LENGTH(elements) - 1)];
    MPI_Aint element_bytes = type_shape(element).size;
    struct type_rules rules = { random, element, element_bytes * test->ranks, true,
                                !writes && random_between(random, 0, 1) };
    MPI_Datatype filetype = type_random(&rules, span_bytes / 2);

    for (int rank = 0; rank < test->ranks; rank++) {
        requests[rank].displacement = rank * element_bytes;
        requests[rank].etype = element;
        MPI_Type_dup(filetype, &requests[rank].filetype);
    }
    MPI_Type_free(&filetype);
}

/* Each rank has a type of its own, and their tiles take turns. */
static void interleave_tiles(const struct test *test, uint64_t *random, int64_t span_bytes,
                             struct request *requests)
{
    struct type_rules rules = { random, MPI_DATATYPE_NULL, 1, true, false };
    MPI_Aint period = 0;

    for (int rank = 0; rank < test->ranks; rank++) {
        requests[rank].displacement = period;
        requests[rank].etype = MPI_BYTE;
        requests[rank].filetype = type_random(&rules, span_bytes / 2 / test->ranks);
        period += type_shape(requests[rank].filetype).end;
    }
    for (int rank = 0; test->ranks > 1 && rank < test->ranks; rank++) {
        MPI_Datatype own = requests[rank].filetype;

        requests[rank].filetype = type_committed(type_spaced(1, own, period));
        MPI_Type_free(&own);
    }
}

void requests_create(const struct test *test, uint64_t seed, bool writes, struct request *requests)
{
    int64_t most_bytes = test->method->small_buffers ? 300 * KIB : 6 * MIB;
    int64_t span_bytes =
        random_between(&seed, 0, 5) ? random_magnitude(&seed, most_bytes / 4) + 16 : most_bytes;
    int64_t header_bytes = random_magnitude(&seed, 64 * KIB) - 1;

    if (random_between(&seed, 0, 1))
        interleave_elements(test, &seed, span_bytes, writes, requests);
    else
        interleave_tiles(test, &seed, span_bytes, requests);
    for (int rank = 0; rank < test->ranks; rank++) {
        requests[rank].displacement += header_bytes;
        choose_amount(test, &seed, span_bytes, &requests[rank]);
    }
}

void requests_destroy(const struct test *test, struct request *requests)
{
    for (int rank = 0; rank < test->ranks; rank++) {
        MPI_Type_free(&requests[rank].filetype);
        MPI_Type_free(&requests[rank].memory_type);
    }
}

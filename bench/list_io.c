/* Times one list of scattered pieces through <weir/access.h>, from open to close, and checks every
 * byte. Writes include a sync: direct ones reach the device anyway. Works in the current folder:
 *
 *   list-io method=direct block=4K stride=64K size=64M cold-read warm-write
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <weir/access.h>

#include "common/clock.h"
#include "image.h"
#include "program.h"

#define PATH "list-io.data"
#define FIELD(name) .offset = offsetof(struct request, name)

struct request {
    int method;
    int64_t file_bytes, block_bytes, stride_bytes, repetitions;
};

static const char *const method_names[] = {
    [WEIR_METHOD_AUTO] = "auto", [WEIR_METHOD_PLAIN] = "plain",   [WEIR_METHOD_SIEVE] = "sieve",
    [WEIR_METHOD_MAP] = "map",   [WEIR_METHOD_DIRECT] = "direct", NULL,
};

static const struct weir_option options[] = {
    { "method", FIELD(method), .type = WEIR_OPT_CHOICE, .choices = method_names,
      .help = "How bytes reach the file" },
    { "size", FIELD(file_bytes), SIZE_OPTION, .fallback = "64M", .help = "Of the file" },
    { "block", FIELD(block_bytes), SIZE_OPTION, .fallback = "4K",
      .help = "Size of a piece; its offset is a multiple of this" },
    { "stride", FIELD(stride_bytes), SIZE_OPTION, .fallback = "64K",
      .help = "Mean distance between pieces" },
    { "repetitions", FIELD(repetitions), SIZE_OPTION, .fallback = "1", .help = "Of each step" },
    { 0 },
};

enum step_bits {
    STEP_WRITES = 1,
    STEP_COLD = 2,
};

static const char *const step_names[] = { "warm-read", "warm-write", "cold-read", "cold-write",
                                          NULL };

struct list {
    struct weir_layout *layout;
    int64_t data_bytes;
    char *full_file;
    char *partial_file; /* zeros where the pieces go */
    char *data;
    char *buffer;
};

static void check(int rc, const struct weir_error *err)
{
    if (rc < 0)
        program_stop(PROGRAM_FAILED, "%s", err->text);
}

/* Each stride holds one piece, at a random place that read-ahead cannot predict. */
static struct list list_create(const struct request *request)
{
    int64_t block_bytes = request->block_bytes;
    int64_t places = request->stride_bytes / block_bytes;

    if (places == 0 || request->file_bytes < request->stride_bytes)
        program_stop(PROGRAM_MISUSED, "block, stride and size must not decrease in that order");
    int64_t count = request->file_bytes / (places * block_bytes);
    struct weir_piece *pieces = program_allocate(count * (int64_t)sizeof(*pieces));
    struct list list = { .data_bytes = count * block_bytes,
                         .full_file = image_create(request->file_bytes),
                         .partial_file = image_create(request->file_bytes),
                         .data = program_allocate(count * block_bytes),
                         .buffer = program_allocate(count * block_bytes) };
    unsigned short seed[3] = { 1, 2, 3 };
    struct weir_error err;

    for (int64_t i = 0; i < count; i++) {
        int64_t offset = (i * places + nrand48(seed) % places) * block_bytes;

        pieces[i] = (struct weir_piece){ offset, block_bytes };
        memcpy(list.data + i * block_bytes, list.full_file + offset, block_bytes);
        memset(list.partial_file + offset, 0, block_bytes);
    }
    check(weir_layout_listed(pieces, count, &list.layout, &err), &err);
    free(pieces);
    return list;
}

static void list_destroy(struct list *list)
{
    weir_layout_destroy(list->layout);
    free(list->full_file);
    free(list->partial_file);
    free(list->data);
    free(list->buffer);
}

static struct weir_outcome transfer(const struct list *list, enum weir_method method, int writes)
{
    struct weir_outcome outcome;
    struct weir_file *file;
    struct weir_error err;

    check(weir_file_open(PATH, writes ? O_RDWR : O_RDONLY, method, &file, &err), &err);
    if (writes) {
        check(weir_file_write(file, list->layout, list->data, NULL, &outcome, &err), &err);
        check(weir_file_sync(file, &err), &err);
    } else {
        check(weir_file_read(file, list->layout, list->buffer, NULL, &outcome, &err), &err);
    }
    check(weir_file_close(file, &err), &err);
    return outcome;
}

static void measure(const struct request *request, const struct list *list, int step)
{
    enum weir_method method = request->method;
    int writes = step & STEP_WRITES;

    image_store(writes ? list->partial_file : list->full_file, request->file_bytes, PATH, 1);
    if (step & STEP_COLD)
        image_evict(PATH, request->file_bytes);
    memset(list->buffer, 0, list->data_bytes);

    int64_t start_ns = weir_clock_ns();
    struct weir_outcome outcome = transfer(list, method, writes);
    int64_t elapsed_ns = weir_clock_ns() - start_ns;

    if (writes)
        image_verify_file(list->full_file, request->file_bytes, PATH, 0);
    else
        image_verify_buffer(list->data, list->buffer, list->data_bytes);
    unlink(PATH);
    if (method != WEIR_METHOD_AUTO && outcome.method != method)
        program_stop(PROGRAM_SKIPPED, "%s I/O was not used: %s", method_names[method], outcome.why);
    program_report(step_names[step], elapsed_ns, 0);
}

int main(int argc, char **argv)
{
    struct request request = { 0 };
    int first_step = program_parse(argc, argv, options, &request);
    struct list list = list_create(&request);

    for (int i = first_step; i < argc; i++)
        for (int repetition = 0; repetition < request.repetitions; repetition++)
            measure(&request, &list, program_find_step(argv[i], step_names));
    list_destroy(&list);
    return 0;
}

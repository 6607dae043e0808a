/* Random histories of one file on four nodes, against a model: jobs come and go, with any
 * write-back, redundancy and budget, and between them a node is lost. */
#include "unit.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "mem/admin/care.h"
#include "mem/folders.h"
#include "mem/site.h"
#include "mem/succeeds.h"

#define MOST_BYTES (12 * MIB)

enum {
    NODES = 4,
    HISTORIES = 12,
    JOBS = 8
};

struct history {
    char root[32], path[64];
    struct settings settings;
    char *model, *noise, *found;
    char *written; /* since the last sync; a truncation counts for all that it cuts off */
    int64_t size;
};

static void check_disk(const struct history *h)
{
    int fd = open(h->path, O_RDONLY);

    assert_int_equal(read(fd, h->found, MOST_BYTES + 1), h->size);
    assert_true(memcmp(h->found, h->model, h->size) == 0);
    close(fd);
}

static void check_file(const struct history *h, struct mem_file *file)
{
    int64_t done;

    SUCCEEDS(mem_get_size(file, &done, &err));
    assert_int_equal(done, h->size);
    SUCCEEDS(mem_read(file, h->found, MOST_BYTES + 1, 0, &done, &err));
    assert_int_equal(done, h->size);
    assert_true(memcmp(h->found, h->model, h->size) == 0);
}

static int64_t some_offset(void)
{
    return dice(0, 4) == 0 ? dice(0, 20000)
           : dice(0, 1)    ? dice(0, MOST_BYTES)
                           : dice(0, MOST_BYTES / MIB) * MIB;
}

/* One extent, or many with gaps between them. */
static void write_some(struct history *h, struct mem_file *file)
{
    int64_t low = some_offset(), span = min64(dice(0, 2) ? some_offset() : 99, MOST_BYTES - low);
    int64_t stride = dice(0, 1) ? span : min64(dice(0, 1) ? 64 : dice(2, 200000), span);
    int64_t size = stride == span ? span : dice(1, stride), count = span ? span / stride : 0;
    struct weir_layout *layout;

    SUCCEEDS(weir_layout_strided((struct weir_piece){ 0, size },
                                 &(struct weir_loop){ count, stride }, 1, &layout, &err));
    const char *bytes = h->noise + dice(0, MIB);
    struct transfer transfer = { DIRECTION_WRITE, selection_whole(layout, low),
                                 selection_contiguous((intptr_t)bytes, count * size) };
    int64_t done;

    SUCCEEDS(mem_transfer(file, &transfer, &done, &err));
    weir_layout_destroy(layout);
    for (int64_t i = 0; i < count; i++) {
        memcpy(h->model + low + i * stride, bytes + i * size, size);
        memset(h->written + low + i * stride, true, size);
        h->size = max64(h->size, low + i * stride + size);
    }
}

/* Another program changes bytes of PATH that we have not written. */
static void write_beside(struct history *h)
{
    int fd = open(h->path, O_WRONLY);

    for (int i = 0; i < 50 && h->size > 0; i++) {
        int64_t offset = dice(0, h->size - 1);

        if (!h->written[offset]) {
            h->model[offset] ^= 1;
            assert_int_equal(pwrite(fd, h->model + offset, 1, offset), 1);
        }
    }
    close(fd);
}

static void sync_file(struct history *h, struct mem_file *file, bool writes_back)
{
    if (writes_back && dice(0, 1))
        write_beside(h);
    SUCCEEDS(mem_sync(file, &err));
    memset(h->written, false, MOST_BYTES);
    if (writes_back)
        check_disk(h);
}

static void change(struct history *h, struct cluster *nodes, const struct mem_options *options)
{
    struct mem_file *files[NODES];

    SUCCEEDS(mem_open(nodes, h->path, options, &files[0], &err));
    memset(h->written, false, MOST_BYTES);
    for (int node = 1; node < NODES; node++)
        SUCCEEDS(mem_join(&nodes[node], mem_ticket(files[0]), options, &files[node], &err));
    for (int64_t steps = dice(0, 8); steps > 0; steps--) {
        struct mem_file *file = files[dice(0, NODES - 1)];
        int64_t choice = dice(0, 9);

        if (choice == 0 || choice == 9) {
            sync_file(h, file, options->writeback != WRITEBACK_NEVER);
        } else if (choice == 1) {
            check_file(h, file);
        } else if (choice < 4) {
            h->size = some_offset();
            SUCCEEDS(mem_set_size(file, h->size, &err));
            memset(h->model + h->size, 0, MOST_BYTES - h->size);
            memset(h->written + h->size, true, MOST_BYTES - h->size);
        } else {
            write_some(h, file);
        }
    }
    for (int node = 1; node < NODES; node++)
        mem_leave(files[node]);
    SUCCEEDS(mem_close(files[0], false, &err));
}

static void read_back(const struct history *h, struct cluster *node)
{
    struct mem_file *file;

    SUCCEEDS(mem_open(node, h->path, &(struct mem_options){ 0 }, &file, &err));
    check_file(h, file);
    SUCCEEDS(mem_close(file, false, &err));
    assert_true(mem_finish(node));
}

static void lose_a_node(struct history *h)
{
    char folder[128];

    sprintf(folder, "%s/%d", h->root, (int)dice(0, NODES - 1));
    remove_tree(folder);
    struct cluster *nodes = site_open_host(&h->settings, NODES);

    read_back(h, &nodes[dice(0, NODES - 1)]);
    if (dice(0, 1))
        SUCCEEDS(care_rebuild(nodes, h->path, REDUNDANCY_NONE, &err));
    else
        SUCCEEDS(mem_flush(nodes, h->path, false, &err));
    assert_true(mem_finish(nodes));
    site_close_host(nodes);
}

static void run_job(struct history *h, enum redundancy redundancy, bool cramped)
{
    struct cluster *nodes = site_open_host(&h->settings, NODES);
    struct mem_options options = {
        O_RDWR | O_CREAT, 0600, { .first_ost = -1 }, .redundancy = redundancy
    };

    for (int64_t opens = dice(1, 2); opens > 0; opens--) {
        options.writeback = dice(WRITEBACK_CLOSE, cramped ? WRITEBACK_ASYNC : WRITEBACK_NEVER);
        options.keeps = options.writeback == WRITEBACK_NEVER || dice(0, 1);
        options.round_robin = dice(0, 1);
        change(h, nodes, &options);
        read_back(h, &nodes[dice(1, NODES - 1)]);
    }
    assert_true(mem_finish(nodes));
    site_close_host(nodes);
    if (options.writeback != WRITEBACK_NEVER)
        check_disk(h);
    if ((redundancy != REDUNDANCY_NONE || options.writeback != WRITEBACK_NEVER) && dice(0, 1))
        lose_a_node(h);
}

static void histories_match_the_model(void **state)
{
    char *noise = random_bytes(MOST_BYTES + MIB);

    (void)state;
    for (int number = 0; number < HISTORIES; number++) {
        struct history h = { "/dev/shm/weir-test-XXXXXX", .model = calloc(1, MOST_BYTES),
                             .written = malloc(MOST_BYTES), .noise = noise,
                             .found = malloc(MOST_BYTES + 1) };
        bool cramped = number % 2;

        assert_non_null(mkdtemp(h.root));
        sprintf(h.path, "%s/data", h.root);
        weir_options_reset(settings_options, &h.settings);
        sprintf(h.settings.mem_dir, "%s/%%n", h.root);
        h.settings.mem_budget_bytes = cramped ? dice(1, 4) * MIB : GIB;
        for (int job = 0; job < JOBS; job++)
            run_job(&h, number % 3, cramped);
        remove_tree(h.root);
        free(h.model);
        free(h.found);
        free(h.written);
    }
    free(noise);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(histories_match_the_model) };

    dice_seed();
    return cmocka_run_group_tests(tests, NULL, NULL);
}

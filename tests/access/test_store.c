/* The file store through its table of operations, alone and under a layer. */
#include "access/scratch_file.h"

#include "access/file.h"
#include "access/model.h"

/* A layer with only the operations that every store must have. */
struct counter {
    struct store store;
    struct store *below;
    int64_t bytes[2];
};

static struct store *below(struct store *store)
{
    return ((struct counter *)store)->below;
}

static void counter_describe(struct store *store, struct store_traits *traits)
{
    *traits = store_describe(below(store));
}

static void counter_configure(struct store *store, const struct store_options *options)
{
    below(store)->ops->configure(below(store), options);
}

static int counter_transfer(struct store *store, const struct transfer *transfer,
                            struct store_outcome *outcome, struct weir_error *err)
{
    int rc = below(store)->ops->transfer(below(store), transfer, outcome, err);

    if (rc == 0)
        ((struct counter *)store)->bytes[transfer->direction] += outcome->done_bytes;
    return rc;
}

static int counter_sync(struct store *store, struct weir_error *err)
{
    return below(store)->ops->sync(below(store), err);
}

static int counter_get_size(struct store *store, int64_t *size_bytes, struct weir_error *err)
{
    return below(store)->ops->get_size(below(store), size_bytes, err);
}

static int counter_set_size(struct store *store, int64_t size_bytes, struct weir_error *err)
{
    return below(store)->ops->set_size(below(store), size_bytes, err);
}

static int counter_preallocate(struct store *store, int64_t size_bytes, struct weir_error *err)
{
    return below(store)->ops->preallocate(below(store), size_bytes, err);
}

static int counter_lock(struct store *store, enum direction direction, int64_t low, int64_t high,
                        bool in_turn, struct weir_error *err)
{
    return below(store)->ops->lock(below(store), direction, low, high, in_turn, err);
}

static void counter_unlock(struct store *store)
{
    below(store)->ops->unlock(below(store));
}

static int counter_close(struct store *store, bool removes, struct weir_error *err)
{
    return store_close(below(store), removes, err);
}

static const struct store_ops COUNTER_OPS = {
    .describe = counter_describe,
    .configure = counter_configure,
    .transfer = counter_transfer,
    .sync = counter_sync,
    .get_size = counter_get_size,
    .set_size = counter_set_size,
    .preallocate = counter_preallocate,
    .lock = counter_lock,
    .unlock = counter_unlock,
    .close = counter_close,
};

static struct store *open_store(const struct scratch_file *scratch)
{
    struct store *store = NULL;

    if (file_store_open(scratch->path, O_RDWR, 0, (struct file_extras){ 0 }, &store, NULL) < 0)
        abort();
    return store;
}

static void move(struct store *store, enum direction direction, struct selection in_file,
                 char *packed)
{
    struct transfer transfer = { direction, in_file,
                                 selection_contiguous((intptr_t)packed, in_file.size) };
    struct store_outcome outcome = { 0 };

    assert_int_equal(store->ops->transfer(store, &transfer, &outcome, NULL), 0);
    assert_int_equal(outcome.done_bytes, in_file.size);
}

/* Returns how many bytes it wrote, and read back. */
static int64_t write_and_read(const struct scratch_file *scratch, struct store *store)
{
    struct model model = model_random(20000, dice(0, 1));
    struct selection in_file = selection_whole(model.layout, 0);
    char *image = random_bytes(model.high), *data = random_bytes(model.size);
    char *found = random_bytes(model.size);
    int64_t size_bytes = -1;

    fill_file(scratch, image, model.high);
    for (int64_t i = 0; i < model.size; i++)
        image[model.offsets[i]] = data[i];
    store->ops->configure(store, &(struct store_options){ .shared = dice(0, 1), .ranks = 1 });
    store_advise(store, ADVICE_GAPS);
    move(store, DIRECTION_WRITE, in_file, data);
    assert_int_equal(store_flush(store, NULL), 0);
    assert_file_holds(scratch, image, model.high);
    store_invalidate(store);
    move(store, DIRECTION_READ, in_file, found);
    assert_memory_equal(found, data, model.size);
    assert_int_equal(store->ops->get_size(store, &size_bytes, NULL), 0);
    assert_int_equal(size_bytes, model.high);
    free(image);
    free(data);
    free(found);
    model_release(&model);
    return in_file.size;
}

static void a_layer_gives_the_same_bytes(void **state)
{
    struct counter counter = { { &COUNTER_OPS }, .below = open_store(*state) };
    int64_t bytes = 0;

    for (int trial = 0; trial < 40; trial++) {
        write_and_read(*state, counter.below);
        bytes += write_and_read(*state, &counter.store);
    }
    assert_int_equal(counter.bytes[DIRECTION_WRITE], bytes);
    assert_int_equal(counter.bytes[DIRECTION_READ], bytes);
    assert_int_equal(store_close(&counter.store, false, NULL), 0);
}

static void a_claim_gives_the_size_and_keeps_others_out(void **state)
{
    struct store *first = open_store(*state), *second = open_store(*state);
    char data[] = "0123456789";
    int64_t size_bytes = -1;

    fill_file(*state, data, 7);
    assert_true(first->ops->claim(first, 0, MIB, &size_bytes));
    assert_int_equal(size_bytes, 7);
    move(first, DIRECTION_WRITE, selection_contiguous(100, 10), data);
    assert_false(second->ops->claim(second, MIB - 1, 2 * MIB, &size_bytes));
    first->ops->unclaim(first);
    assert_true(second->ops->claim(second, MIB - 1, 2 * MIB, &size_bytes));
    assert_int_equal(size_bytes, 110);
    second->ops->unclaim(second);
    store_close(first, false, NULL);
    store_close(second, false, NULL);
}

static void without_locks_nothing_is_claimed(void **state)
{
    struct store *store = open_store(*state);
    int64_t size_bytes;

    store->ops->configure(store, &(struct store_options){ .no_locks = true, .ranks = 1 });
    assert_false(store_describe(store).locks);
    assert_non_null(store_describe(store).storage.no_rmw);
    assert_false(store->ops->claim(store, 0, MIB, &size_bytes));
    store_close(store, false, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        file_test(a_layer_gives_the_same_bytes),
        file_test(a_claim_gives_the_size_and_keeps_others_out),
        file_test(without_locks_nothing_is_claimed),
    };

    dice_seed();
    return cmocka_run_group_tests(tests, NULL, NULL);
}

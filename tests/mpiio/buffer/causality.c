/* Random programs of writes, reads and messages, judged by vector clocks: a read must see the last
 * write that MPI orders before it. TEST_SEED and TEST_TRIALS vary them.
 *
 * Every rank makes the same program and keeps the whole model. The steps follow each other in real
 * time, by a counter in shared memory that Weir cannot see. So a read that could be stale is. */
#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "buffer/edges.h"

enum {
    MOST_RANKS = 8,
    CELLS = 2048,
    CELL_BYTES = 24,
    BURST = 12
};

struct cell {
    int writer;
    int64_t time; /* the writer's own; 0: never written */
    uint8_t value;
};

struct baton {
    atomic_long steps_done; /* summed over the ranks */
    atomic_long announced;
};

struct program {
    const struct test *test;
    uint64_t random;
    struct baton *baton;
    long step;
    MPI_File handles[2]; /* of all ranks, and of each alone */
    int64_t clocks[MOST_RANKS][MOST_RANKS];
    struct cell cells[CELLS];
    int64_t reads_judged;
};

/* Cells that one rank goes through. */
struct walk {
    struct program *program;
    int rank, handle;
    int first, count, stride;
};

static int below(struct program *p, int limit)
{
    return (int)(random_next(&p->random) % (uint64_t)limit);
}

static void end_step(struct program *p)
{
    p->baton->steps_done++;
    p->step++;
    while (p->baton->steps_done < p->step * p->test->ranks)
        sched_yield();
}

static bool is_known(const struct program *p, int rank, const struct cell *cell)
{
    return cell->time <= p->clocks[rank][cell->writer];
}

static MPI_File handle_of(const struct walk *walk)
{
    return walk->program->handles[walk->handle];
}

/* A write that would race with another is left out. */
static void write_cells(const struct walk *walk)
{
    struct program *p = walk->program;

    for (int i = 0, at = walk->first; i < walk->count; i++, at = (at + walk->stride) % CELLS) {
        struct cell *cell = &p->cells[at];
        uint8_t bytes[CELL_BYTES];

        if (!is_known(p, walk->rank, cell))
            continue;
        *cell = (struct cell){ walk->rank, ++p->clocks[walk->rank][walk->rank],
                               (uint8_t)(cell->value % 255 + 1) };
        memset(bytes, cell->value, sizeof(bytes));
        if (p->test->rank == walk->rank)
            CHECK_OK(MPI_File_write_at(handle_of(walk), (MPI_Offset)at * CELL_BYTES, bytes,
                                       CELL_BYTES, MPI_BYTE, MPI_STATUS_IGNORE));
    }
}

static void read_cells(void *context)
{
    const struct walk *walk = context;
    struct program *p = walk->program;

    for (int i = 0, at = walk->first; p->test->rank == walk->rank && i < walk->count;
         i++, at = (at + walk->stride) % CELLS) {
        const struct cell *cell = &p->cells[at];
        uint8_t bytes[CELL_BYTES] = { 0 };
        MPI_Status status;

        CHECK_OK(MPI_File_read_at(handle_of(walk), (MPI_Offset)at * CELL_BYTES, bytes, CELL_BYTES,
                                  MPI_BYTE, &status));
        if (!is_known(p, walk->rank, cell))
            continue;
        bool is_fresh = bytes_all_equal(bytes, CELL_BYTES, cell->value) &&
                        (cell->time == 0 || status_bytes(&status) == CELL_BYTES);

        CHECK(is_fresh);
        p->reads_judged += cell->time > 0;
    }
}

static void check_size(const struct walk *walk)
{
    const struct program *p = walk->program;
    int known = CELLS, written = CELLS;

    while (known > 0 &&
           !(p->cells[known - 1].time && is_known(p, walk->rank, &p->cells[known - 1])))
        known--;
    while (written > 0 && !p->cells[written - 1].time)
        written--;
    if (p->test->rank == walk->rank) {
        MPI_Offset size = file_size(handle_of(walk));

        CHECK(size >= (MPI_Offset)known * CELL_BYTES && size <= (MPI_Offset)written * CELL_BYTES);
    }
}

static void announce(void *context)
{
    struct program *p = ((struct walk *)context)->program;

    p->baton->announced = p->step + 1;
}

static void await(void *context)
{
    const struct program *p = ((struct walk *)context)->program;

    while (p->baton->announced != p->step + 1)
        sched_yield();
}

/* `then` is what its rank reads as soon as it is ordered after `from`. */
static void cross(struct program *p, struct channels *channels, const struct edge *edge, int from,
                  struct walk *then)
{
    for (int rank = 0; rank < p->test->ranks; rank++)
        if (p->clocks[from][rank] > p->clocks[then->rank][rank])
            p->clocks[then->rank][rank] = p->clocks[from][rank];
    check_step("step %ld, %s from %d to %d", p->step, edge->name, from, then->rank);
    edge->run(&(struct crossing){ channels, from, then->rank, read_cells, then, announce, await },
              edge->variant);
    end_step(p);
}

static struct walk any_walk(struct program *p)
{
    static const int strides[] = { 1, 1, 2, 3, 7, 0, CELLS - 1, 601 };
    struct walk walk = { p, below(p, p->test->ranks), below(p, 4) == 0, 0, 0, 0 };

    walk.first = below(p, CELLS);
    walk.count = 1 + below(p, 3 * BURST);
    walk.stride = strides[below(p, LENGTH(strides))];
    return walk;
}

static int other_than(struct program *p, int rank)
{
    return (rank + 1 + below(p, p->test->ranks - 1)) % p->test->ranks;
}

/* A reader is in the middle of a burst when a writer changes what it is about to read. The news
 * reaches it over one edge, perhaps by way of a third rank. */
static void overtake(struct program *p, struct channels *channels, const struct edge *edge)
{
    struct walk reader = any_walk(p), writer, relay = { .program = p };

    reader.stride = 1 + below(p, 3);
    reader.count = BURST;
    reader.first = below(p, CELLS - 2 * BURST * reader.stride);
    writer = reader;
    writer.rank = other_than(p, reader.rank);
    writer.first += BURST * reader.stride;
    read_cells(&reader);
    end_step(p);
    write_cells(&writer);
    end_step(p);
    reader.first = writer.first;
    relay.rank = other_than(p, reader.rank);
    if (relay.rank != writer.rank)
        cross(p, channels, &edges[below(p, edge_count)], writer.rank, &relay);
    cross(p, channels, edge, relay.rank, &reader);
}

/* All ranks write in turn, as the rows of an array are, so that they have a reason to meet. */
static void interleave(struct program *p)
{
    struct walk walk = any_walk(p);

    MPI_Barrier(p->test->comm);
    for (int rank = 0; rank < p->test->ranks; rank++)
        for (int other = 0; other < p->test->ranks; other++)
            p->clocks[rank][other] = p->clocks[other][other];
    end_step(p);
    walk.stride = p->test->ranks;
    walk.count = 4 * BURST;
    walk.handle = 0;
    for (walk.rank = below(p, 4) == 0; walk.rank < p->test->ranks; walk.rank++) {
        walk.first = (walk.first + 1) % CELLS;
        write_cells(&walk);
    }
    end_step(p);
}

static void run_program(struct program *p, struct channels *channels)
{
    for (int i = 0; i < 2 * edge_count; i++) {
        if (below(p, 4) == 0)
            interleave(p);
        for (int steps = below(p, 4); steps > 0; steps--) {
            struct walk walk = any_walk(p);
            int action = below(p, 8);

            if (action < 3)
                write_cells(&walk);
            else if (action < 5)
                read_cells(&walk);
            else if (action < 6)
                check_size(&walk);
            if (action < 6)
                end_step(p);
            else
                cross(p, channels, &edges[below(p, edge_count)], other_than(p, walk.rank), &walk);
        }
        overtake(p, channels, &edges[i % edge_count]);
    }
}

static struct baton *share_baton(const struct test *test)
{
    char name[64];

    snprintf(name, sizeof(name), "/dev/shm/weir-test-baton-%d", getpid());
    MPI_Bcast(name, sizeof(name), MPI_CHAR, 0, test->comm);
    int fd = open(name, O_RDWR | O_CREAT, 0600);

    REQUIRE(fd >= 0 && ftruncate(fd, sizeof(struct baton)) == 0);
    struct baton *baton = mmap(NULL, sizeof(*baton), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

    REQUIRE(baton != MAP_FAILED);
    close(fd);
    MPI_Barrier(test->comm);
    unlink(name);
    return baton;
}

static void check_whole_file(const struct program *p)
{
    uint8_t *image = bytes_repeated((int64_t)CELLS * CELL_BYTES, 0);
    int64_t size = 0;

    for (int64_t i = 0; i < CELLS; i++)
        if (p->cells[i].time > 0) {
            memset(image + i * CELL_BYTES, p->cells[i].value, CELL_BYTES);
            size = (i + 1) * CELL_BYTES;
        }
    CHECK_DISK(p->test, image, size);
    free(image);
}

static void run_trial(const struct test *test, const char *hints, uint64_t seed)
{
    struct program *p = calloc(1, sizeof(*p));
    struct test alone = test_alone(test);
    struct channels channels;

    REQUIRE(p && test->ranks <= MOST_RANKS);
    *p = (struct program){ .test = test, .random = seed, .baton = share_baton(test) };
    p->handles[0] = file_open(test, CREATE_RDWR, hints);
    p->handles[1] = file_open(&alone, MPI_MODE_RDWR, hints);
    channels_open(&channels, test);
    run_program(p, &channels);
    channels_close(&channels);
    file_close(&p->handles[1]);
    file_close(&p->handles[0]);
    CHECK(p->reads_judged > 0);
    check_whole_file(p);
    if (test->rank == 0)
        disk_remove(test);
    munmap(p->baton, sizeof(*p->baton));
    free(p);
}

static void run_trials(const struct test *test, const char *hints)
{
    const char *seed = getenv("TEST_SEED"), *trials = getenv("TEST_TRIALS");

    for (long i = 0; i < (trials ? strtol(trials, NULL, 10) : 2) && !check_failures(); i++) {
        run_trial(test, hints, (seed ? strtoull(seed, NULL, 10) : 1) + i);
        int failures = check_failures();

        MPI_Allreduce(MPI_IN_PLACE, &failures, 1, MPI_INT, MPI_MAX, test->comm);
        CHECK_EQUAL(failures, 0);
    }
}

static void with_buffering_forced(const struct test *test)
{
    run_trials(test, "weir_buffer=on");
}

static void by_default(const struct test *test)
{
    run_trials(test, "");
}

static const struct test_case cases[] = {
    CASE(with_buffering_forced, .repeat = EACH_SITE),
    CASE(by_default, .repeat = EACH_SITE),
};

int main(int argc, char **argv)
{
    return test_main(argc, argv, cases, LENGTH(cases));
}

#include "logs/read/timing.h"

#include <math.h>

/* Rounding leaves real timers this little below 0. */
#define LEAST_SECONDS (-1e-3)
#define MOST_UNTIMED_SHARE 0.05

struct file_time {
    double bytes[2], transfer[2], meta;
};

static char *describe_timer(const char *prefix, const char *name, double seconds)
{
    return isfinite(seconds) && fabs(seconds) < 1e12
               ? weir_print("%s%s is %.6g s", prefix, name, seconds)
               : weir_print("%s%s is no time at all", prefix, name);
}

/* 0 if the module, or its version, lacks the timer. */
static double timer_of(const struct darshan_record *record, int index)
{
    return index < 0 ? 0 : record->values[index].real;
}

/* Clocks are coarse in old logs, hence the slack. Without an end, a month will do as a bound. */
static double longest_possible(const struct run *run)
{
    return isnan(run->run_seconds) ? 30 * 86400 : 1.1 * run->run_seconds + 2;
}

/* The index of the first timer that is not sound, or -1. */
static int unsound_timer(const struct run *run, enum darshan_module_id id,
                         const struct darshan_roles *roles, const struct darshan_record *record)
{
    const int timers[] = { roles->time[0], roles->time[1], roles->meta_time,
                           id == DARSHAN_PNETCDF_FILE ? roles->meta_time + 1 : -1 };
    double ranks = record->rank == DARSHAN_ALL_RANKS ? (double)run->nprocs : 1;

    for (int i = 0; i < WEIR_COUNT_OF(timers); i++) {
        double seconds = timer_of(record, timers[i]);

        if (!(seconds >= LEAST_SECONDS && seconds <= ranks * longest_possible(run)))
            return timers[i];
    }
    return -1;
}

/* A rank's records come one after another. */
static struct rank_time *rank_of(struct timing *timing, int64_t rank)
{
    if (timing->ranks.count > 0 && timing->ranks.at[timing->ranks.count - 1].rank == rank)
        return &timing->ranks.at[timing->ranks.count - 1];
    int64_t position = weir_index_add(&timing->rank_index, rank);

    if (position == timing->ranks.count)
        weir_push(&timing->ranks)->rank = rank;
    return &timing->ranks.at[position];
}

static double positive(double value)
{
    return value > 0 ? value : 0;
}

static double slowest_bytes(const struct darshan_roles *roles, const struct darshan_record *record)
{
    return roles->slowest_rank < 0
               ? 0
               : positive((double)record->values[roles->slowest_rank + 1].number);
}

/* A shared record gives only the slowest rank's whole time. Its transfers are taken to have their
 * share of that or, if it is more, the rank's share by bytes of all ranks' transfers. */
static struct file_time slowest_of(const struct run *run, const struct darshan_roles *roles,
                                   const struct darshan_record *record, struct file_time sum)
{
    double transfers = sum.transfer[0] + sum.transfer[1], all = transfers + sum.meta;
    double slowest =
        fmin(fmax(timer_of(record, roles->slowest_time), all / (double)run->nprocs), all);
    double load = slowest_bytes(roles, record) / (sum.bytes[0] + sum.bytes[1]);
    double share =
        fmin(fmax(slowest / all, isfinite(load) ? fmin(load, 1) : 0), slowest / transfers);

    for (int way = 0; way < 2; way++)
        sum.transfer[way] = positive(sum.transfer[way] * share);
    sum.meta = positive(slowest - sum.transfer[0] - sum.transfer[1]);
    return sum;
}

static double total_of(const struct file_time *time)
{
    return time->transfer[0] + time->transfer[1] + time->meta;
}

/* A file's metadata time goes to its directions in proportion to their bytes. */
static void book(double seconds[TIMERS], enum darshan_module_id id, const struct file_time *time)
{
    double bytes = time->bytes[0] + time->bytes[1];

    for (int way = 0; way < 2 && bytes > 0; way++)
        seconds[(id == DARSHAN_MPIIO ? TIMER_MPIIO : TIMER_WITH_META) + way] +=
            time->transfer[way] + time->meta * time->bytes[way] / bytes;
    if (id == DARSHAN_MPIIO) {
        seconds[TIMER_ALL_MPIIO] += total_of(time);
        return;
    }
    seconds[TIMER_TRANSFER] += time->transfer[0];
    seconds[TIMER_TRANSFER + 1] += time->transfer[1];
    seconds[TIMER_META] += time->meta;
    seconds[TIMER_ALL] += total_of(time);
    if (id == DARSHAN_STDIO)
        seconds[TIMER_STDIO] += total_of(time);
}

static void note_wait(struct timing *timing, double seconds, int64_t rank, double load)
{
    timing->wait_seconds += seconds;
    if (seconds > timing->longest_wait_seconds) {
        timing->longest_wait_seconds = seconds;
        timing->slowest_rank = rank;
        timing->slowest_load = load;
    }
}

static void leave_out(struct timing *timing, const struct darshan_module *module,
                      const struct darshan_record *record, int timer)
{
    if (timing->faults++ == 0)
        timing->first_fault =
            describe_timer(module->prefix, module->fields[timer].name, record->values[timer].real);
    for (int way = 0; way < 2; way++)
        timing->untimed_bytes[way] +=
            positive((double)record->values[module->roles.bytes[way]].number);
}

static struct file_time time_of(enum darshan_module_id id, const struct darshan_roles *roles,
                                const struct darshan_record *record)
{
    struct file_time time = { .meta = positive(timer_of(record, roles->meta_time)) };

    /* Its waits, which follow its metadata time, are where nonblocking calls do their work. */
    if (id == DARSHAN_PNETCDF_FILE) {
        time.transfer[DARSHAN_WRITE] = positive(record->values[roles->meta_time + 1].real);
        return time;
    }
    for (int way = 0; way < 2 && roles->bytes[way] >= 0; way++) {
        time.bytes[way] = positive((double)record->values[roles->bytes[way]].number);
        time.transfer[way] = positive(record->values[roles->time[way]].real);
    }
    return time;
}

bool timing_add(struct timing *timing, const struct run *run, enum darshan_module_id id,
                const struct darshan_module *module, const struct darshan_record *record,
                struct record_time *out)
{
    const struct darshan_roles *roles = &module->roles;
    bool is_stored = module->has_totals && id != DARSHAN_MPIIO;
    int unsound = unsound_timer(run, id, roles, record);

    if (unsound >= 0 && is_stored)
        leave_out(timing, module, record, unsound);
    if (unsound >= 0)
        return false;
    struct file_time time = time_of(id, roles, record);
    double bytes = time.bytes[0] + time.bytes[1], sum = total_of(&time),
           *timers = timing->shared_seconds;

    *out = (struct record_time){
        .bytes = bytes, .slot = -1, .summed_seconds = sum, .all_bytes = bytes
    };
    timing->summed_seconds += is_stored ? sum : 0;
    if (record->rank != DARSHAN_ALL_RANKS) {
        struct rank_time *rank = rank_of(timing, record->rank);

        rank->bytes += is_stored ? bytes : 0;
        out->slot = rank - timing->ranks.at;
        timers = rank->seconds;
    } else {
        time = slowest_of(run, roles, record, time);
        out->slowest_rank =
            roles->slowest_rank < 0 ? -1 : record->values[roles->slowest_rank].number;
        out->slowest_rank = out->slowest_rank < run->nprocs ? out->slowest_rank : -1;
        out->bytes = slowest_bytes(roles, record);
        timing->shared_bytes += is_stored ? bytes : 0;
        if (is_stored && bytes > 0)
            note_wait(timing, total_of(&time) - sum / (double)run->nprocs, out->slowest_rank,
                      out->bytes * (double)run->nprocs / bytes);
    }
    if (module->has_totals)
        book(timers, id, &time);
    memcpy(out->parts, (double[]){ time.transfer[0], time.transfer[1], time.meta },
           sizeof(out->parts));
    return true;
}

static void finish_stragglers(struct timing *timing, struct run *run)
{
    struct rank_time slowest = { 0 }, all = { 0 };

    WEIR_EACH (rank, &timing->ranks) {
        all.bytes += rank->bytes;
        all.seconds[TIMER_ALL] += rank->seconds[TIMER_ALL];
        slowest = rank->seconds[TIMER_ALL] > slowest.seconds[TIMER_ALL] ? *rank : slowest;
    }
    if (all.bytes > 0)
        note_wait(timing, slowest.seconds[TIMER_ALL] - all.seconds[TIMER_ALL] / (double)run->nprocs,
                  slowest.rank,
                  (slowest.bytes * (double)run->nprocs + timing->shared_bytes) /
                      (all.bytes + timing->shared_bytes));
    run->straggler_seconds = timing->wait_seconds;
    if (timing->longest_wait_seconds > 0 && timing->slowest_rank >= 0) {
        run->straggler_rank = timing->slowest_rank;
        run->straggler_load = timing->slowest_load;
    }
}

void timing_finish(struct timing *timing, struct run *run)
{
    double wall[TIMERS] = { 0 };

    WEIR_EACH (rank, &timing->ranks)
        for (int timer = 0; timer < TIMERS; timer++)
            wall[timer] = rank->seconds[timer] > wall[timer] ? rank->seconds[timer] : wall[timer];
    /* The slowest ranks of different shared files may be different ones, so only this must fit. */
    double one_rank = fmax(wall[TIMER_ALL], timing->summed_seconds / (double)run->nprocs);

    if (one_rank > longest_possible(run)) {
        run->bad_timers =
            describe_timer("", "one process's time in I/O, longer than the run,", one_rank);
        return;
    }
    for (int way = 0; way < 2 && !run->bad_timers; way++)
        if (timing->untimed_bytes[way] > MOST_UNTIMED_SHARE * (double)run->sides[way].bytes)
            run->bad_timers = weir_copy(timing->first_fault);
    for (int timer = 0; timer < TIMERS; timer++)
        wall[timer] += timing->shared_seconds[timer];
    for (int way = 0; way < 2; way++) {
        run->sides[way].seconds = wall[TIMER_WITH_META + way];
        run->sides[way].transfer_seconds = wall[TIMER_TRANSFER + way];
        run->sides[way].mpiio_seconds = wall[TIMER_MPIIO + way];
    }
    run->io_seconds = wall[TIMER_ALL];
    run->meta_seconds = wall[TIMER_META];
    run->mpiio_seconds = wall[TIMER_ALL_MPIIO];
    run->stdio_seconds = wall[TIMER_STDIO];
    finish_stragglers(timing, run);
}

void timing_release(struct timing *timing)
{
    free(timing->rank_index.slots);
    free(timing->ranks.at);
    free(timing->first_fault);
}

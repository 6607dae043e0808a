#include "tune/period.h"

#include "common/units.h"
#include "sim/random.h"

#define LARGE_REQUEST_BYTES MIB
/* Below this mean of RPCs in flight nothing waits for the file system. */
#define TRICKLE 0.05

const char *const work_kind_names[WORK_KINDS] = { "small_reads", "large_reads", "small_writes",
                                                  "large_writes", "metadata" };

bool period_is_tuned(int64_t number)
{
    struct random_stream coin = random_seeded(number / 2, "period");

    return random_below(&coin, 2) == number % 2;
}

void period_settle(struct period *period)
{
    /* Mapped files are read without a call. */
    for (int kind = WORK_SMALL_READS; kind <= WORK_LARGE_READS; kind++)
        if (period->asked_bytes[kind] > 0)
            period->work[kind].amount = min64(period->work[kind].amount, period->asked_bytes[kind]);
}

bool period_has_work(const struct period *period)
{
    for (int kind = 0; kind < WORK_KINDS; kind++)
        if (period->work[kind].seconds > 0)
            return true;
    return false;
}

void work_add(struct work *sum, const struct work *more)
{
    sum->seconds += more->seconds;
    sum->amount += more->amount;
    sum->rpcs += more->rpcs;
    sum->rpc_us += more->rpc_us;
}

void mount_interval_add(struct mount_interval *interval, const struct traffic *t)
{
    /* An OSC that dozed has a longer one. */
    interval->seconds = interval->seconds > 0 ? fmin(interval->seconds, t->seconds) : t->seconds;
    if (t->kind == DEVICE_MOUNT) {
        interval->has_calls = true;
        interval->calls = t->calls;
        return;
    }
    for (int way = 0; way < WAYS; way++)
        work_add(t->kind == DEVICE_MDC ? &interval->metadata : &interval->transfers[way],
                 &(struct work){ 0, t->bytes[way], t->rpcs[way], t->rpc_us[way] });
    *(t->kind == DEVICE_MDC ? &interval->metadata_pending : &interval->transfers_pending) |=
        t->in_flight > 0;
}

static void count(struct work *sum, struct work work, double seconds, bool stalled)
{
    work.seconds = seconds;
    if (stalled || (work.rpcs > 0 && (double)work.rpc_us >= TRICKLE * 1e6 * seconds))
        work_add(sum, &work);
}

void period_add(struct period *period, struct work_history *history,
                const struct mount_interval *interval)
{
    const struct work *transfers = interval->transfers;
    const struct calls *calls = &interval->calls;
    bool none_finished = transfers[WAY_READ].rpcs + transfers[WAY_WRITE].rpcs == 0;
    struct work metadata = interval->metadata;

    if (!none_finished)
        history->way = transfers[WAY_WRITE].amount > transfers[WAY_READ].amount;
    for (enum way way = 0; way < WAYS; way++) {
        int64_t *request_bytes = &history->request_bytes[way];

        if (calls->transfers[way] > 0)
            *request_bytes = calls->bytes[way] / calls->transfers[way];
        count(&period->work[2 * way + (*request_bytes >= LARGE_REQUEST_BYTES)], transfers[way],
              interval->seconds,
              none_finished && interval->transfers_pending && way == history->way);
    }
    period->asked_bytes[history->request_bytes[WAY_READ] >= LARGE_REQUEST_BYTES] +=
        calls->bytes[WAY_READ];
    /* Statahead changes how many RPCs a call takes. */
    metadata.amount = interval->has_calls ? calls->metadata : metadata.rpcs;
    count(&period->work[WORK_METADATA], metadata, interval->seconds,
          metadata.rpcs == 0 && interval->metadata_pending);
}

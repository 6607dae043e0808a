#include "pool/engine/rehome.h"

#include <errno.h>

#include "common/fail.h"
#include "pool/engine/lend/loan.h"
#include "pool/engine/store/catalog.h"
#include "pool/engine/store/log.h"
#include "pool/engine/store/space.h"

void rehome_rearrange(struct engine *engine)
{
    loan_end_all(engine);
    placement_apply(engine);
    loan_set_caps(engine);
}

static void take(struct volume *volume, struct guarantee guarantee)
{
    volume->home = guarantee.home;
    volume->lane_parts = guarantee.lane_parts;
    rehome_rearrange(volume->engine);
}

void rehome_settle(struct volume *volume, struct guarantee guarantee)
{
    take(volume, guarantee);
    log_begin(volume);
}

void rehome_move(struct volume *volume, struct guarantee guarantee)
{
    uint64_t left = volume->home & ~guarantee.home;

    log_move(volume);
    take(volume, guarantee);
    /* No loan will come back, so its data need not wait for that. */
    EACH_LANE (lane, volume)
        if (left & lane_bit(lane) && lane->held > 0) {
            lane->was_home = true;
            lane->due_ns = engine_now_ns(volume->engine) + volume->engine->setup.reclaim_ns / 2;
        }
}

bool rehome_empty(struct volume *volume)
{
    bool any = false;

    if (volume->ops > 0 || volume->collectors > 0 || volume->requests > 0 || volume->saves > 0 ||
        volume->commit.running)
        return false;
    EACH_LANE (lane, volume) {
        space_close(lane, HOT);
        space_close(lane, COLD);
    }
    EACH_SEGMENT (segment, volume->engine) {
        if (segment->lane && segment->lane->volume == volume) {
            space_doom(segment);
            any = true;
        }
    }
    return !any;
}

int rehome_await_room(struct weir_error *err)
{
    return weir_fail(err, -EAGAIN,
                     "data is still being moved off the channels that it is to get; "
                     "try again later");
}

static void saved(void *waiter, int error)
{
    struct volume *volume = waiter;

    (void)error; /* every channel is then dead, and no volume is well */
    volume->saves--;
    volume->commit.holds--;
    volume_wake(volume);
}

void rehome_save(struct volume *volume)
{
    volume->commit.holds++;
    volume->saves++;
    catalog_save(volume->engine, saved, volume);
}

void rehome_save_copies(struct volume *volume, engine_done *done, void *waiter)
{
    EACH_COPY (copy, volume)
        rehome_save(copy);
    if (done)
        catalog_save(volume->engine, done, waiter);
}

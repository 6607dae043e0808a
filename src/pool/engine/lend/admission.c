#include "pool/engine/lend/admission.h"

#include "pool/engine/lend/loan.h"
#include "pool/engine/lend/trade.h"
#include "pool/engine/store/margin.h"

/* A loan is not handed to another borrower sooner, as the data would have to follow. */
#define LEASE_NS (5 * SECOND_NS)

struct ghost {
    struct volume *lender;
    uint64_t channels;
    struct ghost *next;
};

struct claim {
    struct volume *volume;
    int wanted, held;
};

struct market {
    struct ghost ghosts[POOL_VOLUMES + 1];
    int ghost_count;
    QUEUE(struct ghost) by_width[POOL_CHANNELS + 1];
    struct claim claims[POOL_VOLUMES];
    int claim_count;
};

static int64_t offered_lanes(const struct volume *volume)
{
    int64_t guaranteed = volume_guaranteed_bytes_per_s(volume);
    int64_t lanes = __builtin_popcountll(volume->home);

    if (volume->id == 0)
        return POOL_CHANNELS;
    if (!volume->settings.lend || !volume_is_writable(volume))
        return 0;
    return min64(volume->action.offer_bytes_per_s, guaranteed) / max64(guaranteed / lanes, 1);
}

static bool can_offer(const struct lane *lane)
{
    /* What is left of a channel that has owners is theirs to use. */
    if (lane->guest || lane->channel->error ||
        (lane->volume->id == 0 && lane->parts < CHANNEL_PARTS))
        return false;
    return engine_now_ns(lane->volume->engine) >= lane->channel->barred_until_ns &&
           (lane->borrower || margin_lendable(lane) > 0);
}

/* The last channels, as the log lies on the first two. Returns how many. */
static int64_t vacate(struct volume *volume, int64_t wanted)
{
    int64_t count = wanted > 0 ? min64(wanted, margin_spare_lanes(volume)) : 0;
    int64_t place = __builtin_popcountll(volume->home); /* 1 for the last */

    EACH_LANE (lane, volume) {
        lane->vacated = !lane->guest && place <= count;
        lane->drain_next = !lane->guest && count > 0 && place <= volume->action.vacate_goal;
        place -= !lane->guest;
    }
    return count;
}

static void make_harvestable(struct volume *volume)
{
    int64_t left = offered_lanes(volume);
    int64_t vacated = vacate(volume, min64(left, volume->action.vacate));

    left = volume->action.vacate >= left ? 0 : left - vacated;
    /* A smaller offer keeps the lanes that are in use. */
    for (int in_use = 1; in_use >= 0; in_use--) {
        EACH_LANE (lane, volume) {
            if ((lane->borrower != NULL) == in_use)
                lane->offered = can_offer(lane) && (lane->vacated || left-- > 0);
        }
    }
    EACH_LANE (lane, volume) {
        if (!lane->offered)
            loan_end(lane);
    }
}

static int wanted_channels(const struct volume *volume)
{
    int channels = volume->engine->layout.channel_count;
    int64_t mean_bytes_per_s = volume->engine->bytes_per_s / channels;

    if (!volume->settings.borrow || !volume_is_writable(volume))
        return 0;
    return (int)min64(volume->action.harvest_bytes_per_s / mean_bytes_per_s, channels);
}

static void grant(struct claim *claim, struct lane *lender)
{
    loan_begin(lender, &claim->volume->lanes[lender->channel->index]);
    claim->held++;
}

/* Lets go of what is no longer wanted, and takes up again where its data still lies. */
static void settle_claim(struct claim *claim)
{
    EACH_LANE (lane, claim->volume) {
        if (lane->lender && !trade_holds(lane) && claim->held++ >= claim->wanted) {
            loan_end(lane->lender);
            claim->held--;
        }
    }
    EACH_LANE (lane, claim->volume) {
        if (!lane->guest || lane->held == 0)
            continue;
        WEIR_EACH (at, &lane->channel->lanes) {
            if ((*at)->offered && !(*at)->borrower && !lane->lender && claim->held < claim->wanted)
                grant(claim, *at);
        }
    }
}

static void file(struct market *market, struct ghost *ghost)
{
    if (ghost->channels)
        queue_push(&market->by_width[__builtin_popcountll(ghost->channels)], ghost);
}

static void list_offer(struct market *market, struct volume *lender)
{
    struct ghost *ghost = &market->ghosts[market->ghost_count++];

    *ghost = (struct ghost){ .lender = lender };
    EACH_LANE (lane, lender) {
        if (lane->offered && !lane->borrower)
            ghost->channels |= lane_bit(lane);
    }
    file(market, ghost);
}

/* Takes from the list the first ghost that has a channel on which the volume is not yet. */
static struct ghost *take_usable(struct market *market, int width, const struct volume *volume)
{
    struct ghost *rest = market->by_width[width].first, *found = NULL;

    market->by_width[width].first = NULL;
    for (struct ghost *ghost; (ghost = rest);) {
        rest = ghost->next;
        if (!found && ghost->channels & ~(volume->home | volume->writable))
            found = ghost;
        else
            queue_push(&market->by_width[width], ghost);
    }
    return found;
}

static bool harvest(struct market *market, struct claim *claim)
{
    int count = claim->wanted - claim->held;
    struct ghost *ghost = NULL;

    for (int width = count; width > 0 && !ghost; width--)
        ghost = take_usable(market, width, claim->volume);
    for (int width = count + 1; width <= POOL_CHANNELS && !ghost; width++)
        ghost = take_usable(market, width, claim->volume);
    if (!ghost)
        return false;
    EACH_LANE (lane, ghost->lender) {
        if (lane_bit(lane) & ghost->channels & ~(claim->volume->home | claim->volume->writable) &&
            claim->held < claim->wanted) {
            grant(claim, lane);
            ghost->channels &= ~lane_bit(lane);
        }
    }
    file(market, ghost);
    return true;
}

/* What it would hold with `more`, for its credit: full credit counts fourfold. */
static double load_of(const struct claim *claim, int more)
{
    return (claim->held + more) / (1 + 3 * claim->volume->action.credit);
}

/* Under shortage, takes a channel from whoever has most beyond a fair share. */
static bool take_over(struct market *market, struct claim *claim)
{
    int64_t now_ns = engine_now_ns(claim->volume->engine);
    struct claim *richest = NULL;
    struct lane *lender = NULL;

    for (struct claim *other = market->claims; other < market->claims + market->claim_count;
         other++) {
        if (load_of(other, 0) <= 1.1 * load_of(claim, 1) ||
            (richest && load_of(other, 0) <= load_of(richest, 0)))
            continue;
        EACH_LANE (lane, other->volume) {
            /* A loan that began in this round has no data yet. */
            if (lane->lender && !trade_holds(lane) &&
                !(lane_bit(lane) & (claim->volume->home | claim->volume->writable)) &&
                (lane->borrowed_ns == now_ns || now_ns - lane->borrowed_ns >= LEASE_NS)) {
                richest = other;
                lender = lane->lender;
            }
        }
    }
    if (!richest)
        return false;
    loan_end(lender);
    richest->held--;
    grant(claim, lender);
    return true;
}

static int by_load(const void *a, const void *b)
{
    const struct claim *first = a, *second = b;
    int order = weir_order(load_of(first, 1), load_of(second, 1));

    return order ? order : weir_order(first->volume->id, second->volume->id);
}

void admission_run(struct engine *engine)
{
    struct market market;

    market.ghost_count = market.claim_count = 0;
    memset(market.by_width, 0, sizeof(market.by_width));
    make_harvestable(engine->placeholder);
    EACH_VOLUME (volume, engine)
        make_harvestable(volume);
    trade_run(engine);
    EACH_VOLUME (volume, engine) {
        struct claim *claim = &market.claims[market.claim_count];

        *claim = (struct claim){ volume, wanted_channels(volume), 0 };
        settle_claim(claim);
        market.claim_count += claim->wanted > 0;
    }
    list_offer(&market, engine->placeholder);
    EACH_VOLUME (volume, engine)
        list_offer(&market, volume);
    qsort(market.claims, market.claim_count, sizeof(*market.claims), by_load);
    for (struct claim *claim = market.claims; claim < market.claims + market.claim_count; claim++) {
        while (claim->held < claim->wanted &&
               (harvest(&market, claim) || take_over(&market, claim)))
            continue;
    }
}

#include "pool/engine/lend/trade.h"

#include "pool/engine/lend/loan.h"

struct trader {
    struct volume *volume;
    uint64_t spare;  /* channels on which it offers a lane that no one has */
    uint64_t stored; /* others' channels that hold data of its own */
};

static bool is_trading(const struct volume *volume)
{
    return volume->action.trade && volume->settings.borrow &&
           volume->action.harvest_bytes_per_s > 0;
}

static int lanes_lent(const struct volume *lender, const struct volume *borrower)
{
    int count = 0;

    EACH_LANE (lane, lender)
        count += lane->borrower && lane->borrower->volume == borrower;
    return count;
}

static void end_unreturned(struct volume *volume)
{
    EACH_LANE (lane, volume) {
        const struct volume *partner = lane->borrower ? lane->borrower->volume : NULL;

        if (partner && (!is_trading(volume) || !is_trading(partner) ||
                        lanes_lent(volume, partner) > lanes_lent(partner, volume)))
            loan_end(lane);
    }
}

static struct trader trader_of(struct volume *volume)
{
    struct trader trader = { .volume = volume };

    EACH_LANE (lane, volume) {
        if (lane->offered && !lane->borrower && is_trading(volume))
            trader.spare |= lane_bit(lane);
        if (lane->guest && lane->held > 0)
            trader.stored |= lane_bit(lane);
        lane->offered = false;
    }
    return trader;
}

static uint64_t usable_by(const struct trader *borrower, const struct trader *lender)
{
    return lender->spare & ~(borrower->volume->home | borrower->volume->writable);
}

static void lend_one(struct trader *lender, const struct trader *borrower)
{
    int channel = __builtin_ctzll(usable_by(borrower, lender));

    loan_begin(&lender->volume->lanes[channel], &borrower->volume->lanes[channel]);
    lender->spare &= ~(UINT64_C(1) << channel);
}

static void match(struct trader *traders, int count, bool only_former_partners)
{
    for (struct trader *a = traders; a < traders + count; a++) {
        for (struct trader *b = a + 1; b < traders + count && a->spare; b++) {
            if (a->volume->lane_parts != b->volume->lane_parts ||
                (only_former_partners && !(a->stored & b->spare && b->stored & a->spare)))
                continue;
            while (usable_by(a, b) && usable_by(b, a)) {
                lend_one(a, b);
                lend_one(b, a);
            }
        }
    }
}

void trade_run(struct engine *engine)
{
    struct trader traders[POOL_VOLUMES];
    int count = 0;

    EACH_VOLUME (volume, engine) {
        if (volume->action.trade)
            end_unreturned(volume);
    }
    EACH_VOLUME (volume, engine) {
        if (volume->action.trade)
            traders[count++] = trader_of(volume);
    }
    match(traders, count, true);
    match(traders, count, false);
}

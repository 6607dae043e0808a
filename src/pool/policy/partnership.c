#include "pool/policy/partnership.h"

#include <math.h>

#include "pool/policy/measures.h"

#define MOST_GAIN_S 10.0
#define MOST_LOSS_S 3.0
#define TRADE_BAR_S 300.0
#define PARTING_S 60.0

static void keep_account(struct partnership *partnership, const struct observation *row)
{
    double net_bytes = (double)(row->tally.borrowed_bytes - row->tally.lent_bytes);

    if (is_busy(row))
        partnership->gain_s += net_bytes / (double)row->guaranteed_bytes_per_s;
    partnership->gain_s = fmin(partnership->gain_s, MOST_GAIN_S);
    partnership->parting_s = PARTING_S;
    if (partnership->gain_s < -MOST_LOSS_S) {
        partnership->gain_s = 0;
        partnership->barred_s = TRADE_BAR_S;
    }
}

void partnership_decide(struct partnership *partnership, const struct observation *row,
                        struct action *action)
{
    partnership->barred_s = fmax(partnership->barred_s - window_s(row), 0);
    partnership->parting_s = fmax(partnership->parting_s - window_s(row), 0);
    if (row->traded_channels > 0)
        keep_account(partnership, row);
    action->trade = true;
    action->offer_bytes_per_s = partnership->barred_s > 0 ? 0 : row->guaranteed_bytes_per_s;
    /* Under a guest's cap, the reads of what each left with the other would crawl. */
    if (partnership->parting_s > 0)
        action->priority = PRIORITY_PEER;
}

#include "pool/policy/ledger.h"

#include <math.h>

#include "pool/policy/measures.h"

#define USUAL_WEAR_BUDGET 0.125
#define WEAR_LEEWAY_S 30.0
#define CREDIT_MEMORY_S 300.0

static double wear_bytes_per_s(const struct observation *row, double wear_budget)
{
    return (wear_budget > 0 ? wear_budget : USUAL_WEAR_BUDGET) *
           (double)row->guaranteed_bytes_per_s;
}

void ledger_update(struct ledger *ledger, const struct observation *row, double wear_budget)
{
    double kept = exp(-window_s(row) / CREDIT_MEMORY_S);
    /* What it wears out of others' channels, as in a trade, makes up for its guests. */
    double erased_bytes =
        (double)((row->tally.lent_erases - row->tally.borrowed_erases) * row->segment_bytes);

    ledger->worn_s =
        fmax(ledger->worn_s + erased_bytes / wear_bytes_per_s(row, wear_budget) - window_s(row), 0);
    ledger->lent_bytes = kept * ledger->lent_bytes + (double)row->tally.lent_bytes;
    ledger->borrowed_bytes = kept * ledger->borrowed_bytes + (double)row->tally.borrowed_bytes;
}

void ledger_limit_wear(const struct ledger *ledger, const struct observation *row,
                       double wear_budget, struct action *action)
{
    if (ledger->worn_s <= WEAR_LEEWAY_S)
        return;

    /* Below the budget the further they are ahead, since segments are erased long after writing. */
    double share = WEAR_LEEWAY_S / ledger->worn_s;
    double channels = (double)row->guaranteed_bytes_per_s / (double)row->channel_bytes_per_s;

    action->wear_bytes_per_s =
        llround(share * share * wear_bytes_per_s(row, wear_budget) / channels) + 1;
}

double ledger_credit(const struct ledger *ledger)
{
    return ledger->lent_bytes / fmax(ledger->lent_bytes + ledger->borrowed_bytes, 1);
}

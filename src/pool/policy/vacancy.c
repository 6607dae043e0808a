#include "pool/policy/vacancy.h"

#include <math.h>

#include "pool/policy/allowance.h"
#include "pool/policy/measures.h"

/* Of the remaining channels: the size that they could have as a volume, and their bandwidth. */
#define MOST_FILL 0.85
#define MOST_USE 0.2

#define WANTED_S 300.0
#define BARRED_S 600.0
#define EVIDENCE_S 2.0 /* for the first step; each further one needs half as much more */
#define EVIDENCE_REQUESTS 500.0
#define RETREAT_EVIDENCE_S 30.0
#define EXHAUSTED_BALANCE (-0.9)
#define BOLD_LATE_SHARE (0.3 * ALLOWED_LATE_SHARE) /* a step may well double it */

static int most_channels(const struct observation *row, double use)
{
    double needed = fmax((1 - row->free_share) / MOST_FILL, use / MOST_USE) * row->home_channels;

    return (int)fmax(fmin(row->home_channels - ceil(needed), row->vacatable_channels), 0);
}

static void forget_evidence(struct vacancy *vacancy)
{
    vacancy->alone.seconds = vacancy->alone.requests = vacancy->alone.late = 0;
}

static void gather_evidence(struct vacancy *vacancy, const struct observation *row)
{
    vacancy->alone.seconds += window_s(row);
    if (guests_use(row) < 0.03) {
        vacancy->alone.requests += (double)row->tally.requests;
        vacancy->alone.late += (double)row->tally.violations;
    }
}

static int step_on_evidence(struct vacancy *vacancy, int most, double balance)
{
    double requests = vacancy->alone.requests, late = vacancy->alone.late;
    double bearable = BOLD_LATE_SHARE * requests;

    if (vacancy->channels > 0 && vacancy->alone.seconds >= RETREAT_EVIDENCE_S &&
        late > ALLOWED_LATE_SHARE * requests && balance < EXHAUSTED_BALANCE) {
        vacancy->barred_s = BARRED_S;
        return -1;
    }
    if (vacancy->barred_s > 0 || vacancy->channels >= most ||
        vacancy->alone.seconds < EVIDENCE_S * (1 + 0.5 * vacancy->channels))
        return 0;
    if (requests >= EVIDENCE_REQUESTS && late <= bearable)
        return 1;
    /* A bar lasts long, so it waits while chance could explain the excess. */
    if ((requests < EVIDENCE_REQUESTS || late <= bearable + 2 * sqrt(bearable)) &&
        vacancy->alone.seconds < RETREAT_EVIDENCE_S)
        return 0;
    vacancy->barred_s = BARRED_S;
    return 0;
}

void vacancy_update(struct vacancy *vacancy, const struct observation *row, double use,
                    double balance)
{
    int had = vacancy->channels;
    /* A step that it cannot afford to finish is judged as it stands. */
    bool settled = row->deserted_channels >= had || balance < EXHAUSTED_BALANCE;

    vacancy->wanted_s = row->lent_channels > 0 ? WANTED_S : vacancy->wanted_s - window_s(row);
    if (vacancy->barred_s > 0 && (vacancy->barred_s -= window_s(row)) <= 0)
        forget_evidence(vacancy);

    int most = vacancy->wanted_s > 0 ? most_channels(row, use) : 0;

    if (settled && most > 0)
        gather_evidence(vacancy, row);
    vacancy->channels = (int)min64(had + step_on_evidence(vacancy, most, balance), most);
    vacancy->goal = vacancy->barred_s > 0 ? vacancy->channels : most;
    vacancy->climbing = row->deserted_channels < vacancy->channels ||
                        (vacancy->channels < most && vacancy->barred_s <= 0);
    if (vacancy->channels != had || vacancy->alone.seconds > 2 * RETREAT_EVIDENCE_S)
        forget_evidence(vacancy);
}

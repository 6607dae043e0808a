#include "access/plan/schedule.h"

#include <stdlib.h>

#include "common/units.h"

/* Less than any chunk's vote. */
#define UNFINISHED (-1)

static void make_current(const struct schedule *schedule, struct lane *lane,
                         struct scheduled_chunk chunk)
{
    lane->current = chunk;
    lane->advanced = true;
    lane->position = selection_position(&schedule->in_file, chunk.bytes.low);
    lane->end = selection_position(&schedule->in_file, chunk.bytes.high);
}

static struct scheduled_chunk whole_chunk(const struct domains *domains, int aggregator,
                                          int64_t number)
{
    return (struct scheduled_chunk){ number < domains_chunk_count(domains) ? number : NO_CHUNK,
                                     domains_chunk(domains, aggregator, number) };
}

bool schedule_init(struct schedule *schedule, const struct domains *domains,
                   const struct selection *in_file)
{
    /* Finding the first two chunks with data takes two rounds, which only sparse data repays. */
    bool seeks = domains->kind == DOMAINS_SPARSE;
    const struct scheduled_chunk before_first = { .number = -1 };

    *schedule =
        (struct schedule){ *domains, *in_file, calloc(domains->count, sizeof(struct lane)) };
    for (int a = 0; schedule->lanes && a < domains->count; a++) {
        struct lane *lane = &schedule->lanes[a];

        make_current(schedule, lane, seeks ? before_first : whole_chunk(domains, a, 0));
        lane->upcoming = seeks ? before_first : whole_chunk(domains, a, 1);
        lane->own_next = -1;
    }
    return schedule->lanes != NULL;
}

void schedule_release(struct schedule *schedule)
{
    free(schedule->lanes);
}

/* Both votes rise with the chunk's number. Within it, the first rises with the lowest byte wanted
 * and the second falls with the highest, so that their minima enclose what all ranks want. */
static void seek(const struct schedule *schedule, int aggregator, struct lane *lane)
{
    const struct selection *in_file = &schedule->in_file;
    int64_t width = schedule->domains.chunk_bytes;

    lane->own_next =
        domains_seek(&schedule->domains, aggregator, lane->upcoming.number + 1, in_file);
    if (lane->own_next == NO_CHUNK) {
        lane->own_votes[0] = lane->own_votes[1] = NO_CHUNK;
        return;
    }
    struct chunk chunk = domains_chunk(&schedule->domains, aggregator, lane->own_next);
    int64_t low = selection_offset(in_file, selection_position(in_file, chunk.low));
    int64_t high = selection_offset(in_file, selection_position(in_file, chunk.high) - 1) + 1;

    lane->own_votes[0] = lane->own_next * width + (low - chunk.low);
    lane->own_votes[1] = lane->own_next * width + (chunk.low + width - high);
}

void schedule_vote(struct schedule *schedule, int64_t *votes)
{
    for (int a = 0; a < schedule->domains.count; a++, votes += VOTES_PER_LANE) {
        struct lane *lane = &schedule->lanes[a];

        if (lane->upcoming.number == NO_CHUNK)
            lane->own_votes[0] = lane->own_votes[1] = NO_CHUNK;
        else if (lane->own_next <= lane->upcoming.number)
            seek(schedule, a, lane);
        votes[0] = lane->position < lane->end ? UNFINISHED : lane->own_votes[0];
        votes[1] = lane->own_votes[1];
    }
}

static struct scheduled_chunk elected(const struct domains *domains, int aggregator,
                                      const int64_t *votes)
{
    if (votes[0] == NO_CHUNK)
        return (struct scheduled_chunk){ .number = NO_CHUNK };
    int64_t width = domains->chunk_bytes, number = votes[0] / width;
    int64_t low = domains_chunk(domains, aggregator, number).low;

    return (struct scheduled_chunk){ number,
                                     { low + votes[0] % width, low + width - votes[1] % width } };
}

bool schedule_advance(struct schedule *schedule, const int64_t *votes)
{
    bool more = false;

    for (int a = 0; a < schedule->domains.count; a++, votes += VOTES_PER_LANE) {
        struct lane *lane = &schedule->lanes[a];

        lane->advanced = false;
        if (votes[0] != UNFINISHED) {
            make_current(schedule, lane, lane->upcoming);
            lane->upcoming = elected(&schedule->domains, a, votes);
        }
        more |= lane->current.number != NO_CHUNK;
    }
    return more;
}

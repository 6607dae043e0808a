#include "mpiio/collective/domains.h"

#include <stdlib.h>
#include <string.h>

#include "common/units.h"

/* A chunk of this size is still in the processor's cache when it is written. */
#define CHUNK_BYTES (1 * MIB)
#define LARGEST_CHUNK_BYTES (16 * MIB)
#define PAGE_BYTES (4 * KIB)

/* Host names in the list are not honoured, only its wildcard. */
static int64_t aggregators_per_node(const char *list)
{
    const char *wildcard = strstr(list, "*:");

    if (wildcard && wildcard[2] == '*')
        return MOST_AGGREGATORS;
    return wildcard ? min64(max64(strtol(wildcard + 2, NULL, 10), 1), MOST_AGGREGATORS) : 1;
}

int domains_aggregator_count(const struct settings *settings, const struct team *team)
{
    int64_t wanted = settings->cb_nodes > 0
                         ? settings->cb_nodes
                         : team->node_count * aggregators_per_node(settings->cb_config_list);

    return (int)min64(min64(wanted, team->size), MOST_AGGREGATORS);
}

void domains_init(struct domains *domains, const struct settings *settings,
                  const struct striping *striping, const struct team *team)
{
    int wanted = domains_aggregator_count(settings, team);

    domains->settings = settings;
    domains->striping = striping;
    domains->count = 0;
    domains->own = -1;
    /* Every node's first rank, then every node's second, and so on. */
    for (int depth = 0; domains->count < wanted; depth++)
        for (int node = 0; node < team->node_count && domains->count < wanted; node++) {
            int member = team->node_starts[node] + depth;

            if (member >= team->node_starts[node + 1])
                continue;
            if (team->members[member] == team->rank)
                domains->own = domains->count;
            domains->ranks[domains->count] = team->members[member];
            domains->nodes[domains->count++] = node;
        }
}

static struct stripe_component component_at(const struct settings *settings,
                                            const struct striping *striping, int64_t offset)
{
    for (int i = 0; i < striping->count; i++)
        if (offset < striping->components[i].end)
            return striping->components[i];
    return (struct stripe_component){ INT64_MAX, round_up(settings->striping_unit, PAGE_BYTES), 0 };
}

int64_t domains_stripe_bytes(const struct settings *settings, const struct striping *striping,
                             int64_t offset)
{
    return component_at(settings, striping, offset).stripe_bytes;
}

static int64_t chunk_bytes_for(const struct settings *settings, int64_t stripe_bytes)
{
    int64_t wanted = round_up(min64(settings->cb_buffer_bytes, CHUNK_BYTES), PAGE_BYTES);

    if (stripe_bytes == 0)
        return wanted;
    while (stripe_bytes > LARGEST_CHUNK_BYTES)
        stripe_bytes = round_up(stripe_bytes / 2, PAGE_BYTES);
    return max64(round_down(wanted, stripe_bytes), stripe_bytes);
}

int64_t domains_largest_chunk(const struct domains *domains)
{
    int64_t largest = 0;

    for (int64_t offset = 0; offset < INT64_MAX;) {
        struct stripe_component component =
            component_at(domains->settings, domains->striping, offset);

        largest = max64(largest, chunk_bytes_for(domains->settings, component.stripe_bytes));
        offset = component.end;
    }
    return largest;
}

struct round domains_round(const struct domains *domains, int64_t low, int64_t limit, int64_t end)
{
    struct stripe_component component = component_at(domains->settings, domains->striping, low);
    int64_t unit = chunk_bytes_for(domains->settings, component.stripe_bytes);
    struct round round = { .low = low, .chunk_bytes = unit, .aggregators = domains->count };

    /* With a multiple of the stripe count, each aggregator keeps to one OST. */
    if (component.stripe_count > 0 && round.aggregators > component.stripe_count)
        round.aggregators = (int)round_down(round.aggregators, component.stripe_count);
    if (limit < end && round_down(limit, unit) > low)
        limit = round_down(limit, unit);
    round.high = min64(min64(limit, component.end), (low / unit + round.aggregators) * unit);
    round.chunks = (int)(divide_up(round.high, unit) - low / unit);
    return round;
}

struct chunk round_chunk(const struct round *round, int index)
{
    int64_t number = round->low / round->chunk_bytes + index;

    return (struct chunk){ max64(number * round->chunk_bytes, round->low),
                           min64((number + 1) * round->chunk_bytes, round->high),
                           (int)(number % round->aggregators) };
}

int round_index_of(const struct round *round, int aggregator)
{
    if (round->chunks == 0 || aggregator < 0 || aggregator >= round->aggregators)
        return -1;
    int index =
        (aggregator - round_chunk(round, 0).aggregator + round->aggregators) % round->aggregators;

    return index < round->chunks ? index : -1;
}

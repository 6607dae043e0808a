/* A comparison as JSON. docs/pool-sim.md lists the keys. */
#include "document/document.h"
#include "pool/sim/comparison.h"

static json_t *microseconds(int64_t ns)
{
    return ns > 0 ? json_real((double)ns / 1e3) : json_null();
}

static json_t *share(int64_t part, int64_t whole)
{
    return document_real(outcome_ratio(part, whole));
}

struct field {
    const char *key;
    json_t *value;
};

/* Up to a field without a key. Takes the values over. */
static json_t *object_of(const struct field *fields)
{
    json_t *object = json_object();

    for (; fields->key; fields++)
        json_object_set_new(object, fields->key, fields->value);
    return object;
}

#define OBJECT(...) object_of((const struct field[]){ __VA_ARGS__, { 0 } })

static json_t *describe_tenant(const struct tenant_outcome *t)
{
    const struct tally *tally = &t->tally;
    json_t *causes = json_object();

    for (int cause = 0; cause < CAUSES; cause++)
        json_object_set_new(
            causes, cause_names[cause],
            share(tally->written_blocks[cause], tally->written_blocks[CAUSE_TENANT]));
    /* clang-format off */
    return OBJECT(
        { "name", json_string(t->tenant.name) },
        { "kind", json_string(tenant_kind_names[t->tenant.kind]) },
        { "requests", json_integer(t->latency.count) },
        { "bandwidth", json_integer(llround(t->bandwidth)) },
        { "read_bytes", json_integer(tally->read_bytes) },
        { "write_bytes", json_integer(tally->write_bytes) },
        { "p99_us", microseconds(t->p99_ns) },
        { "p999_us", microseconds(t->p999_ns) },
        { "p999_in_collection_us", microseconds(t->p999_collecting_ns) },
        { "p999_outside_collection_us", microseconds(t->p999_calm_ns) },
        { "target_us", microseconds(t->tenant.target_ns) },
        { "violations", json_integer(t->violations) },
        { "violation_share", share(t->violations, t->latency.count) },
        { "backlog_seconds", json_real((double)t->backlog_ns / 1e9) },
        { "write_amplification", document_real(t->write_amplification) },
        { "write_amplification_by_cause", causes },
        { "borrowed_bytes", json_integer(tally->borrowed_bytes) },
        { "lent_bytes", json_integer(tally->lent_bytes) },
        { "guard_cuts", json_integer(tally->cuts) },
        { "erases", json_integer(tally->erases) });
    /* clang-format on */
}

static json_t *describe_outcome(const struct comparison *c, const struct outcome *o)
{
    json_t *tenants = json_array(), *erases = json_array();

    for (int i = 0; i < o->tenant_count; i++)
        json_array_append_new(tenants, describe_tenant(&o->tenants[i]));
    for (int i = 0; i < c->scenario.channels; i++)
        json_array_append_new(erases, json_integer(o->erases[i]));
    /* clang-format off */
    return OBJECT(
        { "utilization", document_real(o->utilization) },
        { "utilization_ratio", document_real(o->utilization / c->isolated->utilization) },
        { "worst_p99_ratio", document_real(outcome_worst_p99_ratio(o, c->isolated)) },
        { "write_amplification", document_real(o->write_amplification) },
        { "guarded", json_boolean(o->guarded) },
        { "requests", json_integer(o->requests) },
        { "cpu_seconds", json_real(o->cpu_seconds) },
        { "erases", erases },
        { "tenants", tenants });
    /* clang-format on */
}

static json_t *describe_replay(const struct tenant *t)
{
    char *words = tenant_describe(t);
    /* clang-format off */
    json_t *fields = OBJECT(
        { "name", json_string(t->name) },
        { "kind", json_string(tenant_kind_names[t->kind]) },
        { "format", t->trace ? json_string(trace_format_names[t->trace->format]) : json_null() },
        { "channels", share(t->parts, CHANNEL_PARTS) },
        { "speed", document_real(t->speed) },
        { "depth", json_integer(t->depth) },
        { "replay", json_string(words) });
    /* clang-format on */

    free(words);
    return fields;
}

void comparison_print_json(const struct comparison *c, FILE *out)
{
    const struct scenario *s = &c->scenario;
    json_t *policies = json_object(), *tenants = json_array();
    double cpu_seconds = 0;
    int64_t requests = 0;

    for (int i = 0; i < s->tenant_count; i++)
        json_array_append_new(tenants, describe_replay(&c->isolated->tenants[i].tenant));
    WEIR_EACH (entrant, &c->entrants) {
        json_object_set_new(policies, entrant->policy->name, describe_outcome(c, entrant->outcome));
        requests += entrant->outcome->requests;
        cpu_seconds += entrant->outcome->cpu_seconds;
    }
    /* clang-format off */
    document_print(out, OBJECT(
        { "simulated", json_true() },
        { "channels", json_integer(s->channels) },
        { "channel_bandwidth", json_integer(c->isolated->channel_bytes_per_s) },
        { "segments", json_integer(s->segments) },
        { "fill", json_real(s->fill) },
        { "warm_up_seconds", json_real((double)s->warm_up_ns / 1e9) },
        { "seconds", json_real(c->isolated->seconds) },
        { "seed", json_integer((json_int_t)s->seed) },
        { "requests", json_integer(requests) },
        { "cpu_seconds", json_real(cpu_seconds) },
        { "tenants", tenants },
        { "policies", policies }));
    /* clang-format on */
}

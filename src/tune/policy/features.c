#include "tune/policy/features.h"

#include "common/units.h"

const char *const feature_names[FEATURES] = {
    "mb_per_s",     "fill",           "slot_use",  "latency_ms",    "backlog",
    "dirty_use",    "last_mb_per_s",  "last_fill", "last_slot_use", "last_latency_ms",
    "last_backlog", "last_dirty_use", "rpc_kib",   "share",         "queueing",
    "limit_kib",    "slots",          "size_step", "slot_step",     "window_step",
    "size_room",    "slot_room",
};

static float over(double value, double divisor)
{
    return divisor > 0 ? (float)(value / divisor) : 0;
}

static void measure(const struct traffic *t, enum way way, float metrics[METRICS])
{
    double bytes = (double)t->bytes[way], rpcs = (double)t->rpcs[way];
    double rpc_bytes = over(bytes, rpcs), slots = (double)t->slots;

    metrics[METRIC_RATE] = over(bytes / 1e6, t->seconds);
    metrics[METRIC_FILL] = over(rpc_bytes, (double)t->rpc_limit_bytes);
    metrics[METRIC_SLOT_USE] = over(traffic_mean_in_flight(t), slots);
    metrics[METRIC_LATENCY] = over((double)t->rpc_us[way] / 1e3, rpcs);
    metrics[METRIC_BACKLOG] = over((double)t->pending_bytes[way], rpc_bytes * slots);
    metrics[METRIC_DIRTY_USE] = over((double)t->dirty_bytes, (double)t->dirty_limit_bytes);
}

struct features features_of(const struct traffic *now, const struct traffic *previous)
{
    struct features f = { .way = traffic_way(now) };
    double bytes = (double)now->bytes[f.way];

    measure(now, f.way, f.of);
    measure(previous, f.way, f.of + METRICS);
    f.of[FEATURE_RPC_KIB] = over(bytes / KIB, (double)now->rpcs[f.way]);
    f.of[FEATURE_SHARE] = over(bytes, traffic_rate(now) * now->seconds);
    f.of[FEATURE_QUEUEING] = over(f.of[METRIC_LATENCY] * 1e3, (double)now->fastest_us[f.way]);
    f.of[FEATURE_LIMIT_KIB] = (float)now->rpc_limit_bytes / KIB;
    f.of[FEATURE_SLOTS] = (float)now->slots;
    return f;
}

void features_set_candidate(struct features *features, int64_t rpc_bytes, int64_t in_flight)
{
    double kib = (double)rpc_bytes / KIB;
    float *f = features->of;

    f[FEATURE_SIZE_STEP] = over(kib, f[FEATURE_LIMIT_KIB]);
    f[FEATURE_SLOT_STEP] = over((double)in_flight + 1, f[FEATURE_SLOTS]);
    f[FEATURE_WINDOW_STEP] = f[FEATURE_SIZE_STEP] * f[FEATURE_SLOT_STEP];
    f[FEATURE_SIZE_ROOM] = over(kib, f[FEATURE_RPC_KIB]);
    f[FEATURE_SLOT_ROOM] = over(f[FEATURE_SLOT_STEP], f[METRIC_SLOT_USE]);
}

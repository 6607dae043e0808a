#include "tune/daemon/log.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <time.h>

#include "common/clock.h"
#include "common/text.h"
#include "document/document.h"
#include "tune/period_json.h"
#include "tune/setting_json.h"

bool log_has_room(int fd)
{
    return poll(&(struct pollfd){ fd, .events = POLLOUT }, 1, 0) == 1;
}

static void put_entry(struct log *log, json_t *entry)
{
    char line[PIPE_BUF];
    size_t length =
        json_dumpb(entry, line, sizeof(line) - 1, JSON_COMPACT | JSON_REAL_PRECISION(6));

    json_decref(entry);
    if (log->fd < 0 || length >= sizeof(line))
        return;
    line[length++] = '\n';
    errno = EAGAIN;
    if (log_has_room(log->fd) && write(log->fd, line, length) == (ssize_t)length)
        return;
    if (!log->has_dropped)
        log_warn("entries of the log are being lost: %s; tuning goes on", strerror(errno));
    log->has_dropped = true;
}

static json_t *start_entry(const struct log *log, const char *action, const char *reason)
{
    char stamp[32], *safe = weir_copy(reason);
    struct timespec now = weir_timespec(weir_clock_wall_ns());
    struct tm parts;

    strftime(stamp, sizeof(stamp), "%FT%T", gmtime_r(&now.tv_sec, &parts));
    weir_text_defuse(safe);
    json_t *entry =
        json_pack("{so ss ss}", "time", json_sprintf("%s.%03ldZ", stamp, now.tv_nsec / 1000000),
                  "action", action, "reason", safe);

    if (*log->jobs)
        json_object_set_new(entry, "job", json_string(log->jobs));
    if (log->dry_run)
        json_object_set_new(entry, "dry_run", json_true());
    free(safe);
    return entry;
}

void log_event(struct log *log, const char *action, const char *reason)
{
    put_entry(log, start_entry(log, action, reason));
}

void log_decision(struct log *log, const struct target *target, const struct setting *from,
                  const struct decision *decision)
{
    json_t *entry = start_entry(log, decision->action, decision->reason);
    const struct traffic *now = &target->now;

    json_object_set_new(entry, "device", json_string(target->claim.device.name));
    json_object_set_new(entry, "from", setting_json(from));
    json_object_set_new(entry, "to",
                        setting_json(log->dry_run ? &decision->setting : &target->claim.current));
    if (now->probes > 0)
        json_object_update_new(
            entry, json_pack("{ss sf sf sf}", "way", way_names[traffic_way(now)],
                             now->kind == DEVICE_MDC ? "rpcs_per_second" : "bytes_per_second",
                             traffic_rate(now), "latency_seconds", traffic_latency(now),
                             "mean_in_flight", traffic_mean_in_flight(now)));
    put_entry(log, entry);
}

void log_period(struct log *log, const char *filesystem, const struct period *period)
{
    json_t *entry = start_entry(log, PERIOD_ACTION, "for weir tune report");
    char host[HOST_NAME_MAX + 1] = "";

    gethostname(host, sizeof(host));
    weir_text_defuse(host);
    json_object_update_new(entry, json_pack("{ss si ss}", "host", host, "pid", (int)getpid(),
                                            "filesystem", filesystem));
    json_object_update_new(entry, period_json(period));
    put_entry(log, entry);
}

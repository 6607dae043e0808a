/* Reads a trace of probes on standard input, and prints OST0000's metrics for each interval. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "tune/client/probe.h"
#include "tune/client/traffic.h"

static char texts[DEVICE_KINDS][NODE_FILES][NODE_TEXT_BYTES];

static int read_text(void *self, const struct device *device, enum node_file file, char *text,
                     int size)
{
    (void)self;
    return *texts[device->kind][file] ? snprintf(text, size, "%s", texts[device->kind][file])
                                      : -ENOENT;
}

static void take_file(char *line)
{
    static char ignored[NODE_TEXT_BYTES];
    char *space = strrchr(line, ' '), *text = ignored;
    long length = strtol(space, NULL, 10);

    *space = '\0';
    for (int file = 0; file < NODE_FILES; file++)
        if (strcmp(strrchr(line, '/') + 1, node_file_names[file]) == 0 &&
            !strstr(line, "OST0001") && !strstr(line, "/mdc/"))
            text = texts[strstr(line, "/llite/") ? DEVICE_MOUNT : DEVICE_OSC][file];
    if (length >= NODE_TEXT_BYTES)
        abort();
    text[fread(text, 1, length, stdin)] = '\0';
}

static void end_probe(double seconds, struct reading last[DEVICE_KINDS])
{
    const struct node node = { &(struct node_ops){ .read = read_text }, .page_bytes = 4096 };
    struct traffic traffic[DEVICE_KINDS] = { 0 };

    for (int kind = 0; kind < DEVICE_KINDS; kind += DEVICE_MOUNT - DEVICE_OSC) {
        struct reading now = reading_unknown();

        if (probe_counters(&node, &(struct device){ .kind = kind }, &now, NULL) < 0 ||
            probe_rest(&node, &(struct device){ .kind = kind }, &now, NULL) == -EINVAL ||
            (seconds > 0 &&
             !traffic_between(kind, &last[kind], &now, seconds, 4096, &traffic[kind])))
            abort();
        last[kind] = now;
    }
    if (seconds <= 0)
        return;
    const struct traffic *t = traffic;

    printf("%" PRId64 ",%" PRId64 ",%" PRId64, t->rpc_limit_bytes / 4096, t->slots - 1,
           last->setting.of[KNOB_DIRTY]);
    for (int way = 0; way < WAYS; way++)
        printf(",%" PRId64 ",%" PRId64 ",%" PRId64, t->bytes[way], t->rpcs[way], t->rpc_us[way]);
    printf(",%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64
           ",%" PRId64 "\n",
           t[DEVICE_MOUNT].calls.bytes[WAY_READ], t[DEVICE_MOUNT].calls.bytes[WAY_WRITE],
           last->in_flight[WAY_READ], last->in_flight[WAY_WRITE], t->pending_bytes[WAY_READ] / 4096,
           t->pending_bytes[WAY_WRITE] / 4096, t->dirty_bytes, last->grant_bytes);
}

int main(void)
{
    struct reading last[DEVICE_KINDS];
    double earlier = 0, now = -1;
    char line[512];

    while (fgets(line, sizeof(line), stdin))
        if (strncmp(line, "@@ file ", 8) == 0) {
            take_file(line);
        } else if (strncmp(line, "@@ probe ", 9) == 0) {
            if (now >= 0)
                end_probe(now - earlier, last);
            earlier = now < 0 ? 0 : now;
            now = strtod(strstr(line, "t=") + 2, NULL);
        }
    end_probe(now - earlier, last);
    return 0;
}

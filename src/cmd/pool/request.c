#include "cmd/pool/request.h"

#include <errno.h>
#include <pwd.h>
#include <unistd.h>

#include "cmd/command.h"
#include "cmd/pool/lab.h"
#include "cmd/pool/models.h"
#include "cmd/pool/sim.h"
#include "common/fail.h"
#include "common/memory.h"
#include "common/units.h"

#define ON(form) (1U << FORM_##form)
#define SETS (ON(ADD) | ON(SET) | ON(CLONE))
#define NEW_CHANNEL (ON(ADD_CHANNEL) | ON(REPLACE))
#define AT(field) offsetof(struct given, field)
#define PIB (MIB * GIB)

/* The options as they were typed. Zero means that one was not given. */
struct given {
    struct pool_request request;
    struct weir_option_list channel_files;
    const char *channels, *owner;
    int64_t slowdown, size_bytes, target_ns, ceiling_bytes_per_s, read_iops, write_iops, copies;
    bool emulate, force, renew, lend, borrow, no_lend, no_borrow, no_target, no_ceiling,
        no_read_iops, no_write_iops, cancel;
};

static int run_lab(int argc, char **argv)
{
    char path[PATH_MAX];
    struct weir_error err;

    (void)argc;
    if (command_locate(2, "libexec/weir/weir-pool-lab", path, &err) == 0 && execv(path, argv) < 0)
        weir_fail_errno(&err, -errno, path, "run");
    weir_warn("%s", err.text);
    return EXIT_FAILURE;
}

/* clang-format off */
static const struct grammar_delegate DELEGATES[] = {
    { "sim", pool_sim_main, POOL_SIM_SUMMARY },
    { "train", run_lab, POOL_TRAIN_SUMMARY },
    { "evaluate", run_lab, POOL_EVALUATE_SUMMARY },
    { "experiments", run_lab, POOL_EXPERIMENTS_SUMMARY },
    { "classify", run_lab, POOL_CLASSIFY_SUMMARY },
    { 0 },
};

static const struct grammar_form FORMS[] = {
    [FORM_CREATE] = { "create", "POOL --channel FILE[:SIZE]...", 1, 1, "Make a pool of drives or files" },
    [FORM_ADD] = { "volume add", "POOL NAME --size SIZE", 2, 2, "Add a volume" },
    [FORM_LS] = { "volume ls", "POOL", 1, 1, "List the volumes, their settings and their snapshots" },
    [FORM_SET] = { "volume set", "POOL NAME", 2, 2, "Resize a volume, or change its settings" },
    [FORM_RM] = { "volume rm", "POOL NAME [SNAP]", 2, 3, "Remove a volume, or one snapshot" },
    [FORM_TOKEN] = { "volume token", "POOL NAME", 2, 2, "Show the secret name that opens a volume over TCP" },
    [FORM_SNAPSHOT] = { "volume snapshot", "POOL NAME SNAP", 2, 3, "Keep a volume as it is now, exported read-only as NAME@SNAP" },
    [FORM_ROLLBACK] = { "volume rollback", "POOL NAME SNAP", 2, 3, "Give up all that was written since a snapshot" },
    [FORM_CLONE] = { "volume clone", "POOL NAME SNAP NEW", 3, 4, "Copy a snapshot to a new volume" },
    [FORM_SERVE] = { "serve", "POOL --unix SOCKET", 1, 1, "Serve each volume as an NBD export, until stopped" },
    [FORM_STATUS] = { "status", "POOL", 1, 1, "Show the state of the channels and the volumes" },
    [FORM_TOP] = { "top", "POOL", 1, 1, "Watch each volume's traffic, latency and loans" },
    [FORM_CHECK] = { "check", "POOL", 1, 1, "Read all data and name any damage; a server also mends it" },
    [FORM_ADD_CHANNEL] = { "channel add", "POOL FILE[:SIZE]", 2, 2, "Add a drive or a file" },
    [FORM_DRAIN] = { "channel drain", "POOL N", 2, 2, "Move all data off a channel" },
    [FORM_RM_CHANNEL] = { "channel rm", "POOL N", 2, 2, "Drain a channel, and remove it" },
    [FORM_REPLACE] = { "channel replace", "POOL N FILE[:SIZE]", 3, 3, "Add a channel, and remove another" },
    { 0 },
};

static const struct grammar_option OPTIONS[] = {
    { ~ON(SERVE), 0, NULL, { "json", WEIR_OPT_FLAG, AT(request.json), .help = "Print JSON" } },
    { ON(CREATE) | ON(SET) | ON(RM) | ON(ROLLBACK) | NEW_CHANNEL, 0, NULL, { "force", WEIR_OPT_FLAG, AT(force), .help = "Even if that may destroy data" } },
    { ON(SET) | ON(RM) | ON(ROLLBACK) | ON(DRAIN) | ON(RM_CHANNEL) | NEW_CHANNEL, 0, NULL, { "wait", WEIR_OPT_FLAG, AT(request.waits),
      .help = "Return only when all data has been moved, copied or freed" } },
    { ON(DRAIN), 0, NULL, { "cancel", WEIR_OPT_FLAG, AT(cancel), .help = "Put the channel back in use" } },

    { ON(CREATE), 0, "FILE[:SIZE]", { "channel", WEIR_OPT_LIST, AT(channel_files),
      .help = "A drive or a file; one that is missing is made, and needs a size" } },
    { ON(CREATE), 0, NULL, { "emulate", WEIR_OPT_FLAG, AT(emulate), .help = "Give each channel the timing of NAND" } },
    { ON(CREATE), 0, "N", { "slowdown", WEIR_OPT_NUMBER, AT(slowdown), NULL, NULL, 1, 1000,
      .help = "Make the emulated NAND so many times slower" } },
    { ON(CREATE), 0, "SIZE", { "segment", WEIR_OPT_NUMBER, AT(request.recipe.segment_bytes), NULL, NULL,
      128 * KIB, 16 * MIB, .help = "The unit of erasing: a power of two from 128K to 16M" } },

    { SETS, 0, "SIZE", { "size", WEIR_OPT_NUMBER, AT(size_bytes), NULL, NULL, 512, PIB, .help = "What the tenant sees" } },
    { SETS, 0, "N", { "channels", WEIR_OPT_WORD, AT(channels),
      .help = "Guarantee whole channels, or a fraction of one such as 0.25 or 1/4; auto is the least "
              "that holds the size and the snapshots" } },
    { SETS, 0, "TIME", { "target", WEIR_OPT_DURATION, AT(target_ns), NULL, NULL, 1000, 3600 * SECOND_NS,
      .help = "For the 99th percentile of latency, such as 800us; missing it cuts the volume's loans" } },
    { SETS, 0, "SIZE", { "ceiling", WEIR_OPT_NUMBER, AT(ceiling_bytes_per_s), NULL, NULL, 4 * KIB, 1024 * GIB,
      .help = "The most that it may read and write in a second" } },
    { SETS, 0, "N", { "read-iops", WEIR_OPT_NUMBER, AT(read_iops), NULL, NULL, 1, GIB, .help = "The most reads in a second" } },
    { SETS, 0, "N", { "write-iops", WEIR_OPT_NUMBER, AT(write_iops), NULL, NULL, 1, GIB,
      .help = "The most writes and trims in a second" } },
    { SETS, 0, "N", { "copies", WEIR_OPT_NUMBER, AT(copies), NULL, NULL, 1, 2,
      .help = "With 2, each copy has the guarantee, on channels of its own" } },
    { SETS, 0, NULL, { "lend", WEIR_OPT_FLAG, AT(lend), .help = "Let others use its idle bandwidth" } },
    { SETS, 0, NULL, { "borrow", WEIR_OPT_FLAG, AT(borrow),
      .help = "Let it write to others' channels; that data shares the fate of the lender's drive" } },
    { SETS, 0, "USER", { "owner", WEIR_OPT_WORD, AT(owner),
      .help = "The name or uid that may open it on the Unix socket; at first, you" } },
    { ON(SET) | ON(CLONE), 0, NULL, { "no-target", WEIR_OPT_FLAG, AT(no_target), .help = "Drop the target" } },
    { ON(SET) | ON(CLONE), 0, NULL, { "no-ceiling", WEIR_OPT_FLAG, AT(no_ceiling), .help = "Drop the ceiling" } },
    { ON(SET) | ON(CLONE), 0, NULL, { "no-read-iops", WEIR_OPT_FLAG, AT(no_read_iops), .help = "Drop the limit on reads" } },
    { ON(SET) | ON(CLONE), 0, NULL, { "no-write-iops", WEIR_OPT_FLAG, AT(no_write_iops), .help = "Drop the limit on writes" } },
    { SETS, 0, NULL, { "no-lend", WEIR_OPT_FLAG, AT(no_lend), .help = "Keep its channels to itself" } },
    { SETS, 0, NULL, { "no-borrow", WEIR_OPT_FLAG, AT(no_borrow), .help = "Keep its data on its own channels" } },
    { ON(TOKEN), 0, NULL, { "renew", WEIR_OPT_FLAG, AT(renew),
      .help = "Replace the token first, which shuts out all who use the old one" } },

    { ON(SERVE), 0, "SOCKET", { "unix", WEIR_OPT_WORD, AT(request.launch.server.unix_path),
      .help = "Listen here; a peer's uid decides what it may open" } },
    { ON(SERVE), 0, "NAME", { "policy", WEIR_OPT_WORD, AT(request.launch.server.policy), POLICY_DEFAULT,
      .help = "What decides on loans: rule, weir, fleetio, ssdkeeper, hardware, software or adaptive" } },
    { ON(SERVE), 0, "DIR", { "models", WEIR_OPT_WORD, AT(request.launch.server.model_folder),
      .help = POOL_MODELS_HELP } },
    { ON(SERVE), 0, "FILE", { "metrics", WEIR_OPT_WORD, AT(request.launch.server.metrics_path),
      .help = "Keep a text file for Prometheus" } },
    { ON(SERVE), 0, "none|default", { "cache", WEIR_OPT_CHOICE, AT(request.launch.server.cache), "none",
      cache_mode_names, .help = "Bypass the page cache, or use it" } },
    { ON(SERVE), 0, "TIME", { "reclaim", WEIR_OPT_DURATION, AT(request.launch.server.reclaim_ns), "1m", NULL,
      100 * MILLISECOND_NS, 86400 * SECOND_NS, .help = "Borrowed data is home so long after its loan ends" } },
    { ON(SERVE), 0, "N", { "threads", WEIR_OPT_NUMBER, AT(request.launch.threads), NULL, NULL, 1, 1024,
      .help = "Requests that one connection may have under way (16, or 1 where nbdkit is unsafe with more)" } },
    { ON(SERVE), 0, "N", { "port", WEIR_OPT_WORD, AT(request.launch.server.port),
      .help = "Listen on TCP, with TLS; 0 is any free port" } },
    { ON(SERVE), 0, "ADDRESS", { "bind", WEIR_OPT_WORD, AT(request.launch.server.address),
      .help = "For --port, in place of 127.0.0.1" } },
    { ON(SERVE), 0, "DIR", { "tls-certificates", WEIR_OPT_WORD, AT(request.launch.tls_certificates),
      .help = "Holds ca-cert.pem, server-cert.pem and server-key.pem" } },
    { ON(SERVE), 0, NULL, { "tls-verify-peer", WEIR_OPT_FLAG, AT(request.launch.tls_verify_peer),
      .help = "Clients need a certificate of that authority too" } },
    { ON(SERVE), 0, "FILE", { "tls-psk", WEIR_OPT_WORD, AT(request.launch.tls_psk),
      .help = "Pre-shared keys, in place of certificates" } },

    { ON(TOP), 0, "TIME", { "interval", WEIR_OPT_DURATION, AT(request.interval_ns), "1s", NULL,
      10 * MILLISECOND_NS, 3600 * SECOND_NS, .help = "Time between two frames" } },
    { ON(TOP), 'n', "N", { "count", WEIR_OPT_NUMBER, AT(request.frames), NULL, NULL, 1, INT64_MAX,
      .help = "Stop after so many frames; by default never on a terminal, and else after one" } },
    { 0 },
};
/* clang-format on */

static const struct grammar GRAMMAR = {
    "weir pool",
    "Share flash between tenants, lending idle bandwidth while holding latency targets.", FORMS,
    OPTIONS, DELEGATES
};

/* Names under /dev/disk hold colons too. The size is cut off in place. */
static int parse_channel_file(char *text, int64_t *size_bytes, struct weir_error *err)
{
    char *colon = strrchr(text, ':');

    if (!*text || colon == text)
        return weir_fail(err, -EINVAL, "the channel '%.60s' names no file", text);
    if (!colon || strchr(colon, '/') || access(text, F_OK) == 0)
        return 0;
    if (weir_size_parse(colon + 1, size_bytes) < 0 || *size_bytes <= 0)
        return weir_fail(err, -EINVAL, "a channel's '%.60s' is not a size, such as 64G", colon + 1);
    *colon = '\0';
    return 0;
}

static int read_recipe(const struct given *g, struct live_recipe *recipe, struct weir_error *err)
{
    int rc = 0;

    if (g->channel_files.count == 0)
        return weir_fail(err, -EINVAL, "create needs a --channel FILE[:SIZE]");
    if (g->slowdown && !g->emulate)
        return weir_fail(err, -EINVAL, "--slowdown goes with --emulate");
    if (recipe->segment_bytes & (recipe->segment_bytes - 1))
        return weir_fail(err, -EINVAL, "--segment: it must be a power of two, such as 4M");
    _Static_assert((int)WEIR_OPTION_LIST_ITEMS <= (int)POOL_CHANNELS, "each --channel has a place");
    recipe->channel_count = g->channel_files.count;
    recipe->slowdown = g->emulate ? (int)max64(g->slowdown, 1) : 0;
    recipe->force = g->force;
    for (int i = 0; i < recipe->channel_count && rc == 0; i++) {
        recipe->channels[i].path = g->channel_files.at[i];
        rc = parse_channel_file((char *)g->channel_files.at[i], &recipe->channels[i].size_bytes,
                                err);
    }
    return rc;
}

/* Rounds down, so that seven sevenths fit in a channel. */
static int parse_guarantee(const char *text, int64_t *parts, struct weir_error *err)
{
    char *rest;
    double channels = strtod(text, &rest);

    *parts = 0;
    if (strcmp(text, "auto") == 0)
        return 0;
    if (*rest == '/')
        channels /= strtod(rest + 1, &rest);
    if (!*rest && channels > 0 && channels <= POOL_CHANNELS)
        *parts = (int64_t)(channels * CHANNEL_PARTS + 1e-6);
    if (*parts > 0 && (*parts < CHANNEL_PARTS || *parts % CHANNEL_PARTS == 0))
        return 0;
    return weir_fail(err, -EINVAL,
                     "--channels: '%.60s' is neither a whole number from 1 to %d, nor a fraction "
                     "of one channel such as 0.25 or 1/4",
                     text, POOL_CHANNELS);
}

static bool parse_whole(const char *text, int64_t most, int64_t *number)
{
    *number = strtoll(text, NULL, 10);
    return text[strspn(text, "0123456789")] == '\0' && *number <= most;
}

static int parse_owner(const char *text, int64_t *uid, struct weir_error *err)
{
    const struct passwd *user = getpwnam(text);

    if (user)
        *uid = user->pw_uid;
    else if (!parse_whole(text, UINT32_MAX - 1, uid))
        return weir_fail(err, -EINVAL, "--owner: there is no user '%.60s'", text);
    return 0;
}

static int read_switchable(const struct given *g, struct order *order, struct weir_error *err)
{
    const struct {
        const char *name;
        int64_t value, dropped, *field;
    } rows[] = {
        { "target", g->target_ns, g->no_target, &order->target_ns },
        { "ceiling", g->ceiling_bytes_per_s, g->no_ceiling, &order->ceiling_bytes_per_s },
        { "read-iops", g->read_iops, g->no_read_iops, &order->read_ops_per_s },
        { "write-iops", g->write_iops, g->no_write_iops, &order->write_ops_per_s },
        { "lend", g->lend, g->no_lend, &order->lend },
        { "borrow", g->borrow, g->no_borrow, &order->borrow },
    };

    for (int i = 0; i < WEIR_COUNT_OF(rows); i++) {
        if (rows[i].value && rows[i].dropped)
            return weir_fail(err, -EINVAL, "give --%s or --no-%s, not both", rows[i].name,
                             rows[i].name);
        if (rows[i].value || rows[i].dropped)
            *rows[i].field = rows[i].value;
    }
    return 0;
}

static int read_settings(const struct given *g, struct order *order, struct weir_error *err)
{
    int rc;

    if (order->verb == ORDER_ADD && !g->size_bytes)
        return weir_fail(err, -EINVAL, "volume add needs a --size");
    if (order->verb == ORDER_ADD)
        order->owner_uid = geteuid();
    if (g->size_bytes)
        order->size_bytes = g->size_bytes;
    if (g->copies)
        order->mirrored = g->copies == 2;
    if ((rc = read_switchable(g, order, err)) < 0 ||
        (g->channels && (rc = parse_guarantee(g->channels, &order->parts, err)) < 0) ||
        (g->owner && (rc = parse_owner(g->owner, &order->owner_uid, err)) < 0))
        return rc;
    return order_sets_anything(order) || order->verb == ORDER_CLONE
               ? 0
               : weir_fail(err, -EINVAL, "volume set needs a setting to change");
}

static int read_order(const struct given *g, enum order_verb verb, const char *name,
                      struct order *order, struct weir_error *err)
{
    *order = order_blank(verb);
    int rc = order_name(order, name, err);

    if (rc == 0 && (verb == ORDER_ADD || verb == ORDER_SET || verb == ORDER_CLONE))
        rc = read_settings(g, order, err);
    order->force = g->force;
    order->renew = g->renew;
    return rc;
}

/* A snapshot is given as NAME SNAP, or as NAME@SNAP. */
static int read_snapshot(char **words, int count, struct order *order, struct weir_error *err)
{
    if (count == 1 && !strchr(words[0], SNAPSHOT_SEPARATOR))
        return weir_fail(err, -EINVAL, "give the snapshot as NAME SNAP or NAME@SNAP%s",
                         order->verb == ORDER_CLONE ? ", and then the new volume's name" : "");
    if (count == 1)
        return order_snapshot(order, words[0], err);
    if (strchr(words[1], SNAPSHOT_SEPARATOR))
        return weir_fail(err, -EINVAL, "'%.60s': a snapshot's own name has no '@'", words[1]);
    char *whole = weir_print("%s%c%s", words[0], SNAPSHOT_SEPARATOR, words[1]);
    int rc = order_snapshot(order, whole, err);

    free(whole);
    return rc;
}

/* `words` follow the pool. A volume's name may have an '@', and then goes before a snapshot's. */
static int read_snapshot_order(const struct given *g, enum order_verb verb, char **words, int count,
                               struct order *order, struct weir_error *err)
{
    bool may_be_volume = verb == ORDER_REMOVE && count == 1;
    bool is_volume = may_be_volume && !strchr(words[0], SNAPSHOT_SEPARATOR);
    const char *name = verb == ORDER_CLONE ? words[--count] : "";

    if (is_volume || (may_be_volume && strlen(words[0]) < VOLUME_NAME_BYTES))
        name = words[0];
    int rc = read_order(g, verb, name, order, err);

    return rc < 0 || is_volume ? rc : read_snapshot(words, count, order, err);
}

/* Either word may be NULL. The server has another working folder. */
static int read_channel_order(const struct given *g, const char *number, char *file,
                              enum channel_state state, struct order *order, struct weir_error *err)
{
    int64_t size_bytes = 0;
    char folder[PATH_MAX] = "";
    int rc;

    *order = order_blank(file ? ORDER_ADD_CHANNEL : ORDER_SET_CHANNEL);
    order->state = state;
    order->force = g->force;
    if (number && (!*number || !parse_whole(number, POOL_CHANNELS - 1, &order->channel)))
        return weir_fail(err, -EINVAL,
                         "'%.60s' is not the number of a channel; 'weir pool status' lists them",
                         number);
    if (!file)
        return 0;
    if ((rc = parse_channel_file(file, &size_bytes, err)) < 0)
        return rc;
    if (file[0] != '/' && !getcwd(folder, sizeof(folder)))
        return weir_fail_errno(err, -errno, file, "find its folder");
    char *path = weir_print("%s%s%s", folder, *folder ? "/" : "", file);

    order->size_bytes = size_bytes;
    rc = order_path(order, path, err);
    free(path);
    return rc;
}

static int check_tcp(const struct launch *l, struct weir_error *err)
{
    bool tls = l->tls_certificates || l->tls_psk;
    int64_t port;

    if (!l->server.port && (tls || l->server.address))
        return weir_fail(err, -EINVAL, "--bind and the TLS options go with --port");
    if (l->server.port && !parse_whole(l->server.port, UINT16_MAX, &port))
        return weir_fail(err, -EINVAL, "--port: '%.60s' is not from 0 to 65535", l->server.port);
    if (l->server.port && !tls)
        return weir_fail(err, -EINVAL, "TCP needs TLS: give --tls-certificates or --tls-psk");
    if (l->tls_certificates && l->tls_psk)
        return weir_fail(err, -EINVAL, "give --tls-certificates or --tls-psk, not both");
    if (l->tls_verify_peer && !l->tls_certificates)
        return weir_fail(err, -EINVAL, "--tls-verify-peer goes with --tls-certificates");
    return 0;
}

static int read_launch(const char *pool, struct launch *launch, struct weir_error *err)
{
    struct server_settings *s = &launch->server;
    int rc;

    if (!s->unix_path && !s->port)
        return weir_fail(err, -EINVAL, "serve needs --unix SOCKET");
    if ((rc = check_tcp(launch, err)) < 0 || (rc = policy_find(s->policy, err)) < 0)
        return rc;
    s->pool = pool;
    if (s->port && !s->address)
        s->address = "127.0.0.1";
    return 0;
}

static int read_form(const struct given *g, char **words, int count, struct pool_request *r,
                     struct weir_error *err)
{
    switch (r->form) {
    case FORM_CREATE:
        return read_recipe(g, &r->recipe, err);
    case FORM_SERVE:
        return read_launch(r->pool, &r->launch, err);
    case FORM_ADD:
        return read_order(g, ORDER_ADD, words[1], &r->order, err);
    case FORM_SET:
        return read_order(g, ORDER_SET, words[1], &r->order, err);
    case FORM_RM:
        return read_snapshot_order(g, ORDER_REMOVE, words + 1, count - 1, &r->order, err);
    case FORM_SNAPSHOT:
        return read_snapshot_order(g, ORDER_SNAPSHOT, words + 1, count - 1, &r->order, err);
    case FORM_ROLLBACK:
        return read_snapshot_order(g, ORDER_ROLL_BACK, words + 1, count - 1, &r->order, err);
    case FORM_CLONE:
        r->waits = true;
        return read_snapshot_order(g, ORDER_CLONE, words + 1, count - 1, &r->order, err);
    case FORM_TOKEN:
        return read_order(g, ORDER_TOKEN, words[1], &r->order, err);
    case FORM_ADD_CHANNEL:
        return read_channel_order(g, NULL, words[1], CHANNEL_IN_USE, &r->order, err);
    case FORM_DRAIN:
        return read_channel_order(g, words[1], NULL, g->cancel ? CHANNEL_IN_USE : CHANNEL_DRAINING,
                                  &r->order, err);
    case FORM_RM_CHANNEL:
        return read_channel_order(g, words[1], NULL, CHANNEL_LEAVING, &r->order, err);
    case FORM_REPLACE:
        return read_channel_order(g, words[1], words[2], CHANNEL_LEAVING, &r->order, err);
    default:
        return 0;
    }
}

int pool_request_parse(int argc, char **argv, struct pool_request *r)
{
    struct given given = { .request.order = order_blank(ORDER_STATUS) };
    struct command_line line;
    struct weir_error err;
    int status = grammar_parse(&GRAMMAR, argc, argv, &given, &line);

    if (status != GRAMMAR_PARSED)
        return status;
    *r = given.request;
    r->form = line.form;
    r->pool = line.words[0];
    if (read_form(&given, line.words, line.word_count, r, &err) == 0)
        return GRAMMAR_PARSED;
    return command_refuse("pool", FORMS[r->form].name, &err);
}

#include "tune/daemon/state.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/fail.h"
#include "common/units.h"
#include "document/document.h"

#define FOLDER "run/weir-tune"
#define STATE_FILE "state.json"

static const struct document_kind STATE = { "weir-tune-state", 1, "state file", 64 * MIB };

char *state_path(const char *root, const char *name)
{
    return weir_print("%s/" FOLDER "%s%s", strcmp(root, "/") == 0 ? "" : root, *name ? "/" : "",
                      name);
}

int state_make_folder(const char *root, struct weir_error *err)
{
    char *parent = weir_print("%s/run", root), *folder = state_path(root, "");

    mkdir(parent, 0755);
    int rc = mkdir(folder, 0700) < 0 && errno != EEXIST
                 ? weir_fail_errno(err, -errno, folder, "create")
                 : 0;

    free(parent);
    free(folder);
    return rc;
}

static int take_lock(int fd, int64_t patience_ns)
{
    int64_t deadline_ns = weir_clock_ns() + patience_ns;
    struct timespec nap = weir_timespec(10 * MILLISECOND_NS);
    int rc;

    while ((rc = flock(fd, LOCK_EX | LOCK_NB)) < 0 && errno == EWOULDBLOCK &&
           weir_clock_ns() < deadline_ns)
        nanosleep(&nap, NULL);
    return rc;
}

int state_lock(struct state *state, const char *root, int64_t patience_ns, struct weir_error *err)
{
    *state = (struct state){ -1, state_path(root, STATE_FILE) };
    int rc = state_make_folder(root, err);

    if (rc < 0)
        return rc;
    char *folder = state_path(root, "");

    if ((state->lock_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        rc = weir_fail_errno(err, -errno, folder, "keep the original settings");
    else if (take_lock(state->lock_fd, patience_ns) < 0)
        rc = errno == EWOULDBLOCK
                 ? weir_fail(err, -EBUSY,
                             "weir tune is already running here, and holds the lock on %.200s; "
                             "stop it first, which restores its settings",
                             folder)
                 : weir_fail_errno(err, -errno, folder, "lock");
    free(folder);
    return rc;
}

bool state_is_held(const struct state *state)
{
    struct stat status;

    return fstat(state->lock_fd, &status) == 0 && status.st_nlink > 0 &&
           flock(state->lock_fd, LOCK_EX | LOCK_NB) == 0;
}

int state_hold(struct state *state, const char *root, struct weir_error *err)
{
    if (state_is_held(state))
        return 0;
    state_close(state);
    return state_lock(state, root, 0, err);
}

void state_close(struct state *state)
{
    if (state->path && state->lock_fd >= 0)
        close(state->lock_fd);
    free(state->path);
    state->path = NULL;
}

static json_t *describe(const struct claim *claim)
{
    json_t *values = json_object();

    EACH_KNOB (knob, claim->device.kind)
        if (claim->current.of[knob] != UNKNOWN)
            json_object_set_new(values, node_file_names[knob],
                                json_pack("{sI sI sI sb}", "original",
                                          (json_int_t)claim->original.of[knob], "current",
                                          (json_int_t)claim->current.of[knob], "intended",
                                          (json_int_t)claim->intended.of[knob], "yielded",
                                          (int)(claim->yielded >> knob & 1)));
    return json_pack("{ss ss sI so}", "type", node_kind_names[claim->device.kind], "name",
                     claim->device.name, "generation", (json_int_t)claim->generation, "knobs",
                     values);
}

static int save_list(const struct state *state, json_t *devices, struct weir_error *err)
{
    if (json_array_size(devices) > 0)
        return document_save(&STATE, state->path,
                             json_pack("{si so}", "pid", (int)getpid(), "devices", devices), err);
    json_decref(devices);
    return unlink(state->path) < 0 && errno != ENOENT
               ? weir_fail_errno(err, -errno, state->path, "remove")
               : 0;
}

int state_save(const struct state *state, const struct tuner *tuner, struct weir_error *err)
{
    json_t *devices = json_array();

    WEIR_EACH (t, &tuner->targets)
        if (claim_has_changes(&t->claim) || t->claim.yielded)
            json_array_append_new(devices, describe(&t->claim));
    return save_list(state, devices, err);
}

static bool take_knobs(json_t *values, struct claim *claim)
{
    const struct setting unknown = reading_unknown().setting;

    claim_adopt(claim, &unknown);
    EACH_KNOB (knob, claim->device.kind) {
        int original, current, intended, yielded;

        if (knobs[claim->device.kind][knob].optional &&
            !json_object_get(values, node_file_names[knob]))
            continue;
        if (json_unpack(values, "{s{si si si sb}}", node_file_names[knob], "original", &original,
                        "current", &current, "intended", &intended, "yielded", &yielded) < 0 ||
            min64(original, current) < 0)
            return false;
        claim->original.of[knob] = original;
        claim->current.of[knob] = current;
        claim->intended.of[knob] = intended;
        claim->yielded |= (unsigned)yielded << knob;
    }
    return true;
}

static bool take_claim(json_t *item, struct claim *claim)
{
    const char *type, *name;
    json_int_t generation;
    json_t *values;

    if (json_unpack(item, "{ss ss sI so}", "type", &type, "name", &name, "generation", &generation,
                    "knobs", &values) < 0)
        return false;
    enum device_kind kind = 0;

    while (kind < DEVICE_KINDS && strcmp(type, node_kind_names[kind]) != 0)
        kind++;
    if (kind == DEVICE_KINDS || !device_init(&claim->device, kind, name))
        return false;
    claim->generation = generation;
    return take_knobs(values, claim);
}

int state_load(const char *root, claim_list *claims, bool *orphaned, struct weir_error *err)
{
    char *path = state_path(root, STATE_FILE);
    json_t *document;
    int rc = document_load(&STATE, path, &document, err);

    if (rc == 0) {
        json_t *devices = json_object_get(document, "devices");
        bool sound = json_is_array(devices);
        int pid = (int)json_integer_value(json_object_get(document, "pid"));

        *orphaned = pid > 0 && getpgid(pid) < 0;
        for (size_t i = 0; i < json_array_size(devices) && sound; i++)
            sound = take_claim(json_array_get(devices, i), weir_push(claims));
        json_decref(document);
        rc = sound ? 0 : weir_fail(err, -EINVAL, "%.200s: damaged state file", path);
    }
    free(path);
    return rc == -ENOENT ? 0 : rc;
}

int state_recover(const struct state *state, const char *root, const struct node *node,
                  struct weir_error *err)
{
    claim_list claims = { 0 };
    struct weir_error cause;
    bool orphaned;
    int restored = 0, rc = state_load(root, &claims, &orphaned, &cause);

    if (rc < 0) {
        free(claims.at);
        return weir_fail(err, rc, "%.300s%s", cause.text,
                         rc == -EINVAL ? "; set the knobs back by hand, and remove it" : "");
    }
    json_t *left = json_array();

    WEIR_EACH (claim, &claims) {
        restored += claim_has_changes(claim);
        if (claim_restore(claim, node, &cause) == 0)
            continue;
        json_array_append_new(left, describe(claim));
        rc = weir_fail(err, -EIO, "%s: %.150s; the originals stay in %.100s", claim->device.name,
                       cause.text, state->path);
    }
    int saved = save_list(state, left, rc < 0 ? NULL : err);

    free(claims.at);
    return rc < 0 ? rc : saved < 0 ? saved : restored;
}

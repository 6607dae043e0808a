/* The original settings, kept in ROOT/run/weir-tune so that they outlast a kill. Like the settings
 * themselves, they do not outlast a reboot. */
#ifndef WEIR_TUNE_DAEMON_STATE_H
#define WEIR_TUNE_DAEMON_STATE_H

#include "common/units.h"
#include "tune/tuner.h"

struct state {
    int lock_fd;
    char *path;
};

typedef WEIR_ARRAY(struct claim) claim_list;

/* A prolog's command holds the lock for a moment. */
#define STATE_LOCK_PATIENCE_NS (500 * MILLISECOND_NS)

/* Of a file in the state's folder. The caller frees it. */
char *state_path(const char *root, const char *name);
int state_make_folder(const char *root, struct weir_error *err);

/* Gives -EBUSY if another process holds it for so long. Close it even then. */
int state_lock(struct state *state, const char *root, int64_t patience_ns, struct weir_error *err);

bool state_is_held(const struct state *state);

/* Takes the lock anew if someone has removed its folder. */
int state_hold(struct state *state, const char *root, struct weir_error *err);
void state_close(struct state *state);

int state_save(const struct state *state, const struct tuner *tuner, struct weir_error *err);

/* Needs no lock. No file is no claims. `orphaned` tells that the process that saved them is gone.
 */
int state_load(const char *root, claim_list *claims, bool *orphaned, struct weir_error *err);

/* Restores what a process that was killed left changed. Gives the number of such devices. */
int state_recover(const struct state *state, const char *root, const struct node *node,
                  struct weir_error *err);

#endif

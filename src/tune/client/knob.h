/* The settings that Weir may change: their bounds, and how to write them. */
#ifndef WEIR_TUNE_CLIENT_KNOB_H
#define WEIR_TUNE_CLIENT_KNOB_H

#include "tune/client/reading.h"

struct knob {
    enum device_kind kind;
    bool takes_memory; /* its unit is a MiB of the budget */
    int64_t lowest, highest;
};

extern const struct knob knobs[KNOBS];

/* A knob whose low lies above its high is left as it is. */
struct bounds {
    struct setting low, high;
};

struct bounds bounds_widest(void);

/* Takes "KNOB=LOW:HIGH", where either end may be left out, or "KNOB=off". */
int bounds_parse(struct bounds *bounds, const char *text, struct weir_error *err);

/* Narrows them to the RPC sizes that the server and the client take. */
struct bounds bounds_of_device(struct bounds bounds, const struct reading *reading,
                               int64_t page_bytes);

/* Moves a knob towards `value` as far as the bounds allow. Returns whether it moved. */
bool setting_move(struct setting *setting, enum node_file knob, int64_t value,
                  const struct bounds *bounds);
bool setting_equal(const struct setting *a, const struct setting *b);

/* The RPC size times the RPCs in flight, which Lustre raises max_dirty_mb to. */
int64_t setting_window_mb(const struct setting *setting, int64_t page_bytes);

/* Changes the device from `current` to `wanted`, and reads `current` back. Lustre recomputes
 * max_dirty_mb whenever an RPC knob is written, so that is set again unless wanted as UNKNOWN.
 * Tries every knob, and returns the first failure. */
int setting_apply(const struct node *node, const struct device *device, struct setting *current,
                  const struct setting *wanted, struct weir_error *err);

#endif

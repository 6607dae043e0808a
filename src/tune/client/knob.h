/* The settings that Weir may change, and their bounds. */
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

#endif

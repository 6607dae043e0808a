/* How far knobs may move: as the site asks, and as a device allows. */
#ifndef WEIR_TUNE_CLIENT_BOUNDS_H
#define WEIR_TUNE_CLIENT_BOUNDS_H

#include "tune/client/knob.h"

/* A knob whose low lies above its high is left as it is. */
struct bounds {
    struct setting low, high;
};

/* An end of 0 is open, so start from { 0 }. */
struct site_bounds {
    struct bounds of[DEVICE_KINDS];
};

/* `name` is a knob's, after "osc.", "mdc." or "llite." if need be. `range` is "LOW:HIGH", where
 * either end may be left out, or "off". Gives -ENOENT if there is no such knob. */
int bounds_set(struct site_bounds *site, const char *name, const char *range,
               struct weir_error *err);

/* The same for "NAME=RANGE". */
int bounds_parse(struct site_bounds *site, const char *text, struct weir_error *err);

/* The site's, narrowed to what the client and its server take. */
struct bounds bounds_of_device(const struct site_bounds *site, enum device_kind kind,
                               const struct reading *reading, int64_t page_bytes);

/* The first knob that lies beyond an end that the site has named, or KNOBS. */
int bounds_violation(const struct site_bounds *site, enum device_kind kind,
                     const struct setting *setting, unsigned ignored_knobs);

/* Moves a knob towards `value` as far as the bounds allow. Returns whether it moved. */
bool setting_move(struct setting *setting, enum node_file knob, int64_t value,
                  const struct bounds *bounds);

/* Lustre keeps an MDC's max_mod_rpcs_in_flight below its max_rpcs_in_flight. This does so too, and
 * raises the latter if it may. */
void setting_fit_modify(struct setting *setting, const struct bounds *bounds);

#endif

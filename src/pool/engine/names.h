/* What volumes and snapshots may be called. No two exports have the same name. */
#ifndef WEIR_NAMES_H
#define WEIR_NAMES_H

#include "pool/engine/core/state.h"

/* `volume` is NULL for a new one. */
int names_check_volume(struct engine *engine, const struct volume *volume,
                       const char name[VOLUME_NAME_BYTES], struct weir_error *err);
int names_check_snapshot(const struct volume *volume, const char *name, struct weir_error *err);

#endif

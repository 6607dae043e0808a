/* From the name of an export to what it shows. Under the reactor's lock. */
#ifndef WEIR_LIVE_EXPORT_H
#define WEIR_LIVE_EXPORT_H

#include "pool/live/live.h"

struct export
{
    struct volume *volume;
    uint32_t view;
    uint32_t since; /* the snapshot that its extents are compared with, or VIEW_CURRENT for none */
};

/* NAME, NAME@SNAPSHOT, NAME@OLDER..NEWER or NAME@OLDER.. */
int export_find(struct live *live, const char *name, struct export *found, struct weir_error *err);

/* Only NAME@SNAPSHOT. */
int export_find_snapshot(struct live *live, const char *name, struct export *found,
                         struct weir_error *err);

/* Finds the volume of NAME@REST, and gives the rest. */
int export_split(struct live *live, const char *name, struct volume **volume, const char **rest,
                 struct weir_error *err);

#endif

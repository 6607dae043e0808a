#include "pool/live/export.h"

#include <errno.h>
#include <stdio.h>

#include "common/fail.h"
#include "common/text.h"
#include "pool/live/state.h"

int export_split(struct live *live, const char *name, struct volume **volume, const char **rest,
                 struct weir_error *err)
{
    const char *at = strrchr(name, SNAPSHOT_SEPARATOR);
    char first[EXPORT_NAME_BYTES];

    *rest = at ? at + 1 : "";
    snprintf(first, sizeof(first), "%.*s", (int)(at ? (size_t)(at - name) : strlen(name)), name);
    return live_find(live, first, volume, err);
}

static int find_view(const struct volume *volume, const char *name, uint32_t *view,
                     struct weir_error *err)
{
    const char *names[VOLUME_SNAPSHOTS + 1] = { NULL };
    struct volume_status status;

    if ((*view = volume_find_snapshot(volume, name)) != VIEW_CURRENT)
        return 0;
    volume_status(volume, &status);
    for (int i = 0; i < status.snapshot_count; i++)
        names[i] = status.snapshots[i].snapshot.name;
    if (!names[0])
        return weir_fail(err, -ENOENT, "volume '%s' has no snapshot '%.100s', nor any other",
                         status.settings.name, name);
    return weir_fail(err, -ENOENT, "volume '%s' has no snapshot '%.100s'; the nearest is '%s'",
                     status.settings.name, name, weir_text_nearest(name, names));
}

int export_find_snapshot(struct live *live, const char *name, struct export *found,
                         struct weir_error *err)
{
    const char *snapshot;
    int rc = export_split(live, name, &found->volume, &snapshot, err);

    found->since = VIEW_CURRENT;
    return rc < 0 ? rc : find_view(found->volume, snapshot, &found->view, err);
}

int export_find(struct live *live, const char *name, struct export *found, struct weir_error *err)
{
    char older[EXPORT_NAME_BYTES];
    const char *rest;

    *found = (struct export){ engine_find(live->engine, name), VIEW_CURRENT, VIEW_CURRENT };
    if (found->volume)
        return 0;
    int rc = export_split(live, name, &found->volume, &rest, err);
    const char *dots = strstr(rest, SNAPSHOT_RANGE);

    if (rc < 0 || !dots)
        return rc < 0 ? rc : find_view(found->volume, rest, &found->view, err);
    const char *newer = dots + strlen(SNAPSHOT_RANGE);

    snprintf(older, sizeof(older), "%.*s", (int)(dots - rest), rest);
    if ((rc = find_view(found->volume, older, &found->since, err)) < 0 || !*newer ||
        (rc = find_view(found->volume, newer, &found->view, err)) < 0)
        return rc;
    return found->since <= found->view
               ? 0
               : weir_fail(err, -EINVAL, "snapshot '%.100s' is newer than '%.100s'", older, newer);
}

#include "pool/engine/names.h"

#include <errno.h>
#include <stdio.h>

#include "common/fail.h"
#include "common/text.h"

static bool is_plain(const char *name, const char *barred, char shown[VOLUME_NAME_BYTES])
{
    snprintf(shown, VOLUME_NAME_BYTES, "%.*s", VOLUME_NAME_BYTES - 1, name);
    weir_text_defuse(shown);
    return *name && strncmp(shown, name, VOLUME_NAME_BYTES) == 0 && !strpbrk(shown, barred);
}

static bool is_snapshot_export(struct engine *engine, const char *name)
{
    const char *at = strrchr(name, SNAPSHOT_SEPARATOR);
    char first[VOLUME_NAME_BYTES], older[VOLUME_NAME_BYTES];

    if (!at)
        return false;
    snprintf(first, sizeof(first), "%.*s", (int)(at - name), name);
    const struct volume *volume = engine_find(engine, first);
    const char *dots = strstr(at, SNAPSHOT_RANGE);

    snprintf(older, sizeof(older), "%.*s", (int)(dots ? dots - at - 1 : VOLUME_NAME_BYTES - 1),
             at + 1);
    return volume && volume_find_snapshot(volume, older) != VIEW_CURRENT;
}

int names_check_volume(struct engine *engine, const struct volume *volume,
                       const char name[VOLUME_NAME_BYTES], struct weir_error *err)
{
    char shown[VOLUME_NAME_BYTES];

    if (!is_plain(name, "/:", shown))
        return weir_fail(err, -EINVAL,
                         "'%s' cannot name a volume: a name is 1 to %d bytes of UTF-8, "
                         "without control characters, '/' or ':'",
                         shown, VOLUME_NAME_BYTES - 1);
    if (engine_find(engine, name) && engine_find(engine, name) != volume)
        return weir_fail(err, -EEXIST, "the pool already has a volume named %s", name);
    if (!volume && is_snapshot_export(engine, name))
        return weir_fail(err, -EEXIST, "%s is the export of a snapshot", name);
    return 0;
}

int names_check_snapshot(const struct volume *volume, const char *name, struct weir_error *err)
{
    char shown[VOLUME_NAME_BYTES], whole[2 * VOLUME_NAME_BYTES];

    if (!is_plain(name, "/:@", shown) || strstr(name, SNAPSHOT_RANGE) || name[0] == '.' ||
        name[strlen(name) - 1] == '.')
        return weir_fail(err, -EINVAL,
                         "'%s' cannot name a snapshot: a name is 1 to %d bytes of UTF-8, without "
                         "control characters, '/', ':', '@', '..' or a dot at either end",
                         shown, VOLUME_NAME_BYTES - 1);
    snprintf(whole, sizeof(whole), "%s%c%s", volume->settings.name, SNAPSHOT_SEPARATOR, name);
    if (volume_find_snapshot(volume, name) != VIEW_CURRENT)
        return weir_fail(err, -EEXIST, "the pool already has a snapshot named %s", whole);
    if (engine_find(volume->engine, whole))
        return weir_fail(err, -EEXIST, "the pool already has a volume named %s", whole);
    return 0;
}

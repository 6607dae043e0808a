/* Cray's MPICH_MPIIO_HINTS, as intro_mpi(3) describes it: "GLOB:KEY=VALUE:KEY=VALUE,GLOB:...".
 * The first glob that matches a file's name counts. A value between two '#' may hold ':' and ','.
 */
#ifndef WEIR_SETTINGS_CRAY_H
#define WEIR_SETTINGS_CRAY_H

#include "settings/settings.h"

#define CRAY_HINTS_VARIABLE "MPICH_MPIIO_HINTS"

/* Applies all that is sound; if anything is not, gives -EINVAL and describes the first such. */
int cray_hints_apply(const char *hints, const char *file_name, struct settings *settings,
                     struct weir_error *err);

#endif

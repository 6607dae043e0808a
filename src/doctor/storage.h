/* What file systems allow, as weir run will see them. */
#ifndef WEIR_DOCTOR_STORAGE_H
#define WEIR_DOCTOR_STORAGE_H

#include <weir/error.h>

#include "doctor/findings.h"

/* Tries an empty, nameless file there. Fails, and adds nothing, unless `folder` opens. */
int storage_examine_folder(const char *folder, finding_list *findings, struct weir_error *err);

/* The mounts that nodes share, from the mount table alone. */
void storage_list_shared(finding_list *findings);

#endif

/* What each part of the install can do here. */
#ifndef WEIR_DOCTOR_PARTS_H
#define WEIR_DOCTOR_PARTS_H

#include "doctor/findings.h"

/* `findings` must hold those on the MPIs and the kernel. */
void parts_examine(const char *prefix, finding_list *findings);

#endif

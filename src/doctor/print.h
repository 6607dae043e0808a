/* Showing the findings on standard output. `prefix` is the install's folder. */
#ifndef WEIR_DOCTOR_PRINT_H
#define WEIR_DOCTOR_PRINT_H

#include "doctor/findings.h"

void print_findings_text(const finding_list *findings, const char *prefix);
void print_findings_json(const finding_list *findings, const char *prefix);

#endif

/* What `weir mem ls` and `stat` write to standard output. */
#ifndef WEIR_MEM_ADMIN_PRINT_H
#define WEIR_MEM_ADMIN_PRINT_H

#include "mem/admin/status.h"

void print_list_heading(void);
void print_list_row(const struct status *status);
void print_details(const struct status *status, int node_count);

/* An object; with `details`, also where the fragments lie. */
void print_json(const struct status *status, bool details);

#endif

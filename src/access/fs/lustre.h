/* Reads Lustre's striping, through plain system calls. */
#ifndef WEIR_ACCESS_FS_LUSTRE_H
#define WEIR_ACCESS_FS_LUSTRE_H

#include <stddef.h>
#include <stdint.h>

#include "access/plan/striping.h"

/* Reads the value of the attribute lustre.lov. Returns 0, or -EINVAL with a count of 0. */
int lustre_decode(const unsigned char *value, size_t size, struct striping *striping);

void lustre_get_striping(int fd, struct striping *striping);

/* Tells the mounts of one file system apart, which all have one device number. Random if unknown.
 */
uint64_t lustre_client_of(int fd);

#endif

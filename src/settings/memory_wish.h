/* Whether the user has asked for memory files. Only then may Weir touch MPI_Init. */
#ifndef WEIR_SETTINGS_MEMORY_WISH_H
#define WEIR_SETTINGS_MEMORY_WISH_H

#include <stdbool.h>

/* A WEIR_MEM variable, which --mem sets too, or a profile that was given by name. */
bool memory_wish_in_environment(void);

/* A mem: name, also as the value of an option. The list ends with NULL. */
bool memory_wish_in_arguments(char *const *arguments);

#endif

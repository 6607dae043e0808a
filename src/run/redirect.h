/* Sending the calls of loaded functions elsewhere, by changing what the dynamic linker has found
 * and will find for their names.
 *
 * Exporting the same names would not do. A program that asks whether its MPI has a function would
 * find ours, and one that looks a function up in the MPI's own library would pass us by.
 */
#ifndef WEIR_RUN_REDIRECT_H
#define WEIR_RUN_REDIRECT_H

#include <link.h>
#include <stdbool.h>

struct redirection {
    bool (*applies_to)(const struct dl_phdr_info *object);
    /* For each function that such an object exports: itself, or what is to be called in its place.
     * Aliases must get the same. */
    void *(*choose)(const char *name, void *function);
    /* What `choose` has put in the place of an address; NULL if nothing. */
    void *(*recall)(void *function);
};

/* False if some calls may still go the old way. So do those through a pointer that a program has
 * copied before now. Calls from the loader itself are left alone. */
bool redirect(const struct redirection *redirection);

bool redirect_object_holds(const struct dl_phdr_info *object, const void *address);

#endif

#include "settings/memory_wish.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "settings/profile.h"

#define VARIABLES "WEIR_MEM"

bool memory_wish_in_environment(void)
{
    for (char **entry = environ; entry && *entry; entry++) {
        const char *equals = strchr(*entry, '=');

        if (strncmp(*entry, VARIABLES, strlen(VARIABLES)) == 0 && equals && equals[1])
            return true;
    }
    return profile_is_asked_for();
}

/* Not within a word, as in shmem:, unless that is an option of one letter. */
static bool starts_a_name(const char *argument, const char *at)
{
    return at == argument || !(isalnum((unsigned char)at[-1]) || at[-1] == '_') ||
           (at == argument + 2 && argument[0] == '-');
}

bool memory_wish_in_arguments(char *const *arguments)
{
    for (; *arguments; arguments++)
        for (const char *at = *arguments; (at = strcasestr(at, MEMORY_PREFIX)); at++)
            if (starts_a_name(*arguments, at))
                return true;
    return false;
}

/* execl and its like, through the function that takes the same arguments as a vector. The C library
 * does that too, but out of any wrapper's sight. */
#ifndef WEIR_RUN_EXEC_LIST_H
#define WEIR_RUN_EXEC_LIST_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

typedef int exec_vector(const char *path, char **arguments, char **environment);

/* With `has_environment`, that follows the null pointer that ends the arguments. */
static inline int exec_list(exec_vector *exec, const char *path, char *first, va_list rest,
                            bool has_environment)
{
    size_t count = 1;
    va_list copy;

    va_copy(copy, rest);
    for (const char *argument = first; argument; count++)
        argument = va_arg(copy, char *);
    va_end(copy);
    char **arguments = __builtin_alloca(count * sizeof(*arguments));

    for (size_t i = 0; i < count; i++)
        arguments[i] = i == 0 ? first : va_arg(rest, char *);
    return exec(path, arguments, has_environment ? va_arg(rest, char **) : NULL);
}

#define DEFINE_EXEC_LIST(function, vector_form, has_environment)                                   \
    int function(const char *path, char *first, ...)                                               \
    {                                                                                              \
        va_list rest;                                                                              \
                                                                                                   \
        va_start(rest, first);                                                                     \
        int rc =                                                                                   \
            exec_list((exec_vector *)(void *)(vector_form), path, first, rest, has_environment);   \
        va_end(rest);                                                                              \
        return rc;                                                                                 \
    }

#endif

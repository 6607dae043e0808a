/* Where the forms of `weir pool` find models. */
#ifndef WEIR_CMD_POOL_MODELS_H
#define WEIR_CMD_POOL_MODELS_H

#include "cmd/command.h"

#define POOL_MODELS_HELP "The models of the learned policies, in place of the shipped ones"

/* `given`, or else the folder of the shipped ones, which it puts in `path`; NULL if that is
 * unknown. */
static inline const char *pool_models_folder(const char *given, char path[PATH_MAX])
{
    return given ? given : command_locate(2, "share/weir/pool", path, NULL) == 0 ? path : NULL;
}

#endif

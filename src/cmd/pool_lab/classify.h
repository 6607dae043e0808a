/* weir pool classify */
#ifndef WEIR_CMD_POOL_LAB_CLASSIFY_H
#define WEIR_CMD_POOL_LAB_CLASSIFY_H

#include "cmd/pool/lab.h"

/* argv[1] is "classify". Returns the exit status. */
int pool_classify_main(int argc, char **argv);

#endif

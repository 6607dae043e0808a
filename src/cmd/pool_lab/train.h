/* `weir pool train`. */
#ifndef WEIR_CMD_POOL_LAB_TRAIN_H
#define WEIR_CMD_POOL_LAB_TRAIN_H

#include "cmd/pool/lab.h"

/* Returns the exit status. */
int pool_train_main(int argc, char **argv);

#endif

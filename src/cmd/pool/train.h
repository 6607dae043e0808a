/* `weir pool train`. */
#ifndef WEIR_CMD_POOL_TRAIN_H
#define WEIR_CMD_POOL_TRAIN_H

#define POOL_TRAIN_SUMMARY "Train the learned policies in the simulator"

/* Returns the exit status. */
int pool_train_main(int argc, char **argv);

#endif

/* weir pool classify */
#ifndef WEIR_CMD_POOL_CLASSIFY_H
#define WEIR_CMD_POOL_CLASSIFY_H

#define POOL_CLASSIFY_SUMMARY "Name the type of a workload, or say that it is new"

/* argv[1] is "classify". Returns the exit status. */
int pool_classify_main(int argc, char **argv);

#endif

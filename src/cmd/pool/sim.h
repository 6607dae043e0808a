/* weir pool sim */
#ifndef WEIR_CMD_POOL_SIM_H
#define WEIR_CMD_POOL_SIM_H

#define POOL_SIM_SUMMARY "Compare the policies on simulated flash"

/* argv[1] is "sim". Returns the exit status. */
int pool_sim_main(int argc, char **argv);

#endif

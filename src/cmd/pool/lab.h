/* The forms of weir pool that the program weir-pool-lab carries out. */
#ifndef WEIR_CMD_POOL_LAB_H
#define WEIR_CMD_POOL_LAB_H

#define POOL_TRAIN_SUMMARY "Train the learned policies in the simulator"
#define POOL_EVALUATE_SUMMARY "Judge every policy on a fixed suite of simulated tenants"
#define POOL_EXPERIMENTS_SUMMARY "Put the learned policies through seven simulated experiments"
#define POOL_CLASSIFY_SUMMARY "Name the type of a workload, or say that it is new"

#endif

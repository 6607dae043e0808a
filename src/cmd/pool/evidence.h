/* weir pool evaluate, and weir pool experiments */
#ifndef WEIR_CMD_POOL_EVIDENCE_H
#define WEIR_CMD_POOL_EVIDENCE_H

#define POOL_EVALUATE_SUMMARY "Judge every policy on a fixed suite of simulated tenants"
#define POOL_EXPERIMENTS_SUMMARY "Put the learned policies through seven simulated experiments"

/* argv[1] is "evaluate" or "experiments". Returns the exit status. */
int pool_evidence_main(int argc, char **argv);

#endif

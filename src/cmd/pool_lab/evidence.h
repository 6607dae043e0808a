/* weir pool evaluate, and weir pool experiments */
#ifndef WEIR_CMD_POOL_LAB_EVIDENCE_H
#define WEIR_CMD_POOL_LAB_EVIDENCE_H

#include "cmd/pool/lab.h"

/* argv[1] is "evaluate" or "experiments". Returns the exit status. */
int pool_evidence_main(int argc, char **argv);

#endif

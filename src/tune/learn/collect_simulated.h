/* Samples from the simulator: the bundled workloads, on servers drawn at random. */
#ifndef WEIR_TUNE_LEARN_COLLECT_SIMULATED_H
#define WEIR_TUNE_LEARN_COLLECT_SIMULATED_H

#include "tune/samples.h"
#include "tune/tuner.h"

void collect_simulated(struct sample_file *file, const struct tuner_config *config, int64_t runs,
                       int64_t run_ns);

#endif

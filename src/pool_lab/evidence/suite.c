#include "pool_lab/evidence/suite.h"

const struct suite_mix suite_mixes[] = {
    { SUITE_PAPER, 2, { "terasort" }, { "vdi" } },
    { SUITE_PAPER, 2, { "terasort" }, { "ycsb" } },
    { SUITE_PAPER, 2, { "mlprep" }, { "vdi" } },
    { SUITE_PAPER, 2, { "mlprep" }, { "ycsb" } },
    { SUITE_PAPER, 2, { "pagerank" }, { "vdi" } },
    { SUITE_PAPER, 2, { "pagerank" }, { "ycsb" } },
    { SUITE_NEVER_IDLE, 2, { "terasort" }, { "search" } },
    { SUITE_NEVER_IDLE, 2, { "terasort" }, { "tpce" } },
    { SUITE_TRACES, 2, { "terasort" }, { "tencent-small-random.csv.gz" } },
    { SUITE_TRACES, 2, { "terasort" }, { "tencent-mixed-60r.csv.gz" } },
    { SUITE_TRACES, 2, { "terasort" }, { "msr-write-heavy.trace.gz" } },
    { SUITE_TRACES, 2, { "terasort" }, { "websearch.disksim.gz" } },
    { SUITE_TRACES, 2, { "msr-burst.trace.gz" }, { "vdi" } },
    { SUITE_TRACES, 2, { "cloudphysics-vm.vscsi.gz" }, { "vdi" } },
    { SUITE_TRACES, 2, { "ycsb-rocksdb.blkparse.gz" }, { "vdi" } },
    { SUITE_CROWD, 8, { "terasort", "mlprep", "pagerank" }, { "vdi", "ycsb", "search", "tpce" } },
    { SUITE_CROWD, 16, { "terasort", "mlprep", "pagerank" }, { "vdi", "ycsb", "search", "tpce" } },
    { SUITE_CROWD, 32, { "terasort", "mlprep", "pagerank" }, { "vdi", "ycsb", "search", "tpce" } },
    { SUITE_CROWD, 64, { "terasort", "mlprep", "pagerank" }, { "vdi", "ycsb", "search", "tpce" } },
    { 0 },
};

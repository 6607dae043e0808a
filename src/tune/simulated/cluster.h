/* A scenario as it runs, with the daemon's own tuner on each client. */
#ifndef WEIR_TUNE_SIMULATED_CLUSTER_H
#define WEIR_TUNE_SIMULATED_CLUSTER_H

#include "tune/simulated/scenario.h"
#include "tune/tuner.h"

/* All pointers are borrowed. */
struct regime {
    struct tuner_config config; /* with POLICY_NONE no tuner runs */
    const struct model *model;
    struct tuner_hooks hooks;
    struct setting start;
    const struct client_costs *costs;
};

struct client {
    struct cluster *cluster;
    struct job_run *job;
    struct mount mount;
    struct application application;
    struct node node;
    struct tuner tuner;
    int64_t tick;
};

struct cluster {
    const struct scenario *scenario;
    const struct regime *regime;
    struct events events;
    struct random_stream random;
    struct server *servers;
    struct client *clients;
    int client_count;
    struct job_run {
        const struct job *job;
        struct client *clients;
        int step, busy_clients;
    } jobs[MOST_JOBS];
    int running_jobs, jobs_in_io;
    int64_t io_ns, io_since_ns; /* the time in which any job was in a phase */
    double fairness;            /* Jain's index of the bytes, when the first client finishes */
};

struct cluster *cluster_create(const struct scenario *scenario, const struct regime *regime);
void cluster_destroy(struct cluster *cluster);

/* Up to a virtual time. False once all jobs have finished. */
bool cluster_advance(struct cluster *cluster, int64_t until_ns);

/* Of all OSCs so far. Its seconds leave out those in which every job computed. */
struct traffic cluster_traffic(const struct cluster *cluster);

#endif

#include "cmd/pool_request.h"

#include "cmd/pool_sim.h"

/* clang-format off */
static const struct grammar_delegate DELEGATES[] = {
    { "sim", pool_sim_main, POOL_SIM_SUMMARY },
    { 0 },
};

static const struct grammar_form FORMS[] = {
    { "status", "POOL", 1, 1, "Show the channels and the volumes" },
    { 0 },
};

static const struct grammar_option OPTIONS[] = {
    { 0 },
};
/* clang-format on */

static const struct grammar GRAMMAR = {
    "weir pool",
    "Share flash between tenants, lending idle bandwidth while holding latency targets.", FORMS,
    OPTIONS, DELEGATES
};

int pool_request_parse(int argc, char **argv, struct pool_request *r)
{
    *r = (struct pool_request){ 0 };
    return grammar_parse(&GRAMMAR, argc, argv, r, &r->line);
}

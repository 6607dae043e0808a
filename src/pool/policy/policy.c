#include "pool/policy/policy.h"

#include <errno.h>
#include <strings.h>

#include "common/fail.h"
#include "common/memory.h"
#include "common/text.h"
#include "pool/policy/baselines.h"
#include "pool/policy/rule.h"

const char *const policy_names[] = { "hardware", "software", "adaptive", "rule", NULL };

static struct policy *(*const makers[])(const struct policy_setup *setup) = {
    hardware_create, software_create, adaptive_create, rule_create
};

int policy_create(const char *name, const struct policy_setup *setup, struct policy **out,
                  struct weir_error *err)
{
    for (int i = 0; i < WEIR_COUNT_OF(makers); i++) {
        if (strcasecmp(name, policy_names[i]) == 0) {
            *out = makers[i](setup);
            return 0;
        }
    }
    return weir_fail(err, -EINVAL, "there is no policy named '%s'; did you mean %s?", name,
                     weir_text_nearest(name, policy_names));
}

void policy_destroy(struct policy *policy)
{
    if (policy && policy->destroy)
        policy->destroy(policy);
    free(policy);
}

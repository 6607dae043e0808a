/* weir pool train, evaluate, experiments and classify. weir-pool passes its arguments on. */
#include <string.h>

#include "cmd/command.h"
#include "cmd/pool_lab/classify.h"
#include "cmd/pool_lab/evidence.h"
#include "cmd/pool_lab/train.h"
#include "common/fail.h"

int main(int argc, char **argv)
{
    const char *form = argc > 1 ? argv[1] : "";

    if (strcmp(form, "train") == 0)
        return pool_train_main(argc, argv);
    if (strcmp(form, "classify") == 0)
        return pool_classify_main(argc, argv);
    if (strcmp(form, "evaluate") == 0 || strcmp(form, "experiments") == 0)
        return pool_evidence_main(argc, argv);
    weir_warn("start this program as 'weir pool train', 'evaluate', 'experiments' or 'classify'");
    return EXIT_USAGE;
}

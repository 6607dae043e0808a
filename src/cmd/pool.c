/* weir pool */
#include <stdlib.h>

#include "cmd/pool_request.h"
#include "common/fail.h"

int main(int argc, char **argv)
{
    struct pool_request r;
    int exit_status = pool_request_parse(argc, argv, &r);

    if (exit_status != GRAMMAR_PARSED)
        return exit_status;
    weir_warn("this build cannot open a pool");
    return EXIT_FAILURE;
}

/* Compiled once for each of the loader's names. */
#include "run/attach.h"

const enum abi assumed_abi = ASSUMED_ABI;

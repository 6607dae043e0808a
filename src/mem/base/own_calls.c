#include "mem/base/own_calls.h"

_Thread_local int own_calls_depth;

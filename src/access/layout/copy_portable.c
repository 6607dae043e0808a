#define KERNELS copy_portable
#define KERNELS_NAME "portable"
#define VECTOR_BYTES 16
#include "access/layout/copy_template.h"

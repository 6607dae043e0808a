#define KERNELS copy_avx2
#define KERNELS_NAME "avx2"
#define VECTOR_BYTES 32
#include "access/layout/copy_template.h"

#define KERNELS copy_avx512
#define KERNELS_NAME "avx512"
#define VECTOR_BYTES 64
#include "access/layout/copy_template.h"

#include "mpiio/types/element.h"

#include <pthread.h>
#include <stddef.h>

#define SIGNED(type, bytes)                                                                        \
    {                                                                                              \
        type, FORM_SIGNED, 1, bytes, 0                                                             \
    }
#define PLAIN(type, bytes)                                                                         \
    {                                                                                              \
        type, FORM_UNSIGNED, 1, bytes, 0                                                           \
    }
#define COMPLEX(type, bytes)                                                                       \
    {                                                                                              \
        type, FORM_UNSIGNED, 2, bytes, 0                                                           \
    }

/* The sizes are those of the standard's tables for external32. */
static struct element elements[] = {
    PLAIN(MPI_BYTE, 1),
    PLAIN(MPI_PACKED, 1),
    PLAIN(MPI_CHAR, 1),
    PLAIN(MPI_UNSIGNED_CHAR, 1),
    SIGNED(MPI_SIGNED_CHAR, 1),
    PLAIN(MPI_WCHAR, 2),
    SIGNED(MPI_SHORT, 2),
    PLAIN(MPI_UNSIGNED_SHORT, 2),
    SIGNED(MPI_INT, 4),
    PLAIN(MPI_UNSIGNED, 4),
    SIGNED(MPI_LONG, 4),
    PLAIN(MPI_UNSIGNED_LONG, 4),
    SIGNED(MPI_LONG_LONG_INT, 8),
    PLAIN(MPI_UNSIGNED_LONG_LONG, 8),
    PLAIN(MPI_FLOAT, 4),
    PLAIN(MPI_DOUBLE, 8),
    { MPI_LONG_DOUBLE, FORM_LONG_DOUBLE, 1, 16, 0 },
    PLAIN(MPI_C_BOOL, 1),
    SIGNED(MPI_INT8_T, 1),
    SIGNED(MPI_INT16_T, 2),
    SIGNED(MPI_INT32_T, 4),
    SIGNED(MPI_INT64_T, 8),
    PLAIN(MPI_UINT8_T, 1),
    PLAIN(MPI_UINT16_T, 2),
    PLAIN(MPI_UINT32_T, 4),
    PLAIN(MPI_UINT64_T, 8),
    SIGNED(MPI_AINT, 8),
    SIGNED(MPI_COUNT, 8),
    SIGNED(MPI_OFFSET, 8),
    COMPLEX(MPI_C_FLOAT_COMPLEX, 8),
    COMPLEX(MPI_C_DOUBLE_COMPLEX, 16),
    { MPI_C_LONG_DOUBLE_COMPLEX, FORM_LONG_DOUBLE, 2, 32, 0 },
    PLAIN(MPI_CXX_BOOL, 1),
    COMPLEX(MPI_CXX_FLOAT_COMPLEX, 8),
    COMPLEX(MPI_CXX_DOUBLE_COMPLEX, 16),
    { MPI_CXX_LONG_DOUBLE_COMPLEX, FORM_LONG_DOUBLE, 2, 32, 0 },
    PLAIN(MPI_CHARACTER, 1),
    SIGNED(MPI_LOGICAL, 4),
    SIGNED(MPI_INTEGER, 4),
    PLAIN(MPI_REAL, 4),
    PLAIN(MPI_DOUBLE_PRECISION, 8),
    COMPLEX(MPI_COMPLEX, 8),
    COMPLEX(MPI_DOUBLE_COMPLEX, 16),
#ifdef MPI_INTEGER8
    SIGNED(MPI_INTEGER1, 1),
    SIGNED(MPI_INTEGER2, 2),
    SIGNED(MPI_INTEGER4, 4),
    SIGNED(MPI_INTEGER8, 8),
#endif
#ifdef MPI_INTEGER16
    SIGNED(MPI_INTEGER16, 16),
#endif
#ifdef MPI_REAL8
    PLAIN(MPI_REAL4, 4),
    PLAIN(MPI_REAL8, 8),
    COMPLEX(MPI_COMPLEX8, 8),
    COMPLEX(MPI_COMPLEX16, 16),
#endif
#ifdef MPI_REAL16
    PLAIN(MPI_REAL16, 16),
    COMPLEX(MPI_COMPLEX32, 32),
#endif
#ifdef MPI_LOGICAL8
    SIGNED(MPI_LOGICAL1, 1),
    SIGNED(MPI_LOGICAL2, 2),
    SIGNED(MPI_LOGICAL4, 4),
    SIGNED(MPI_LOGICAL8, 8),
#endif
};

enum {
    ELEMENTS = sizeof(elements) / sizeof(elements[0])
};

static void measure(void)
{
    for (int i = 0; i < ELEMENTS; i++)
        if (elements[i].type != MPI_DATATYPE_NULL)
            MPI_Type_size(elements[i].type, &elements[i].native_bytes);
}

const struct element *element_at(int index)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, measure);
    return &elements[index];
}

int element_index(MPI_Datatype type)
{
    for (int i = 0; i < ELEMENTS; i++)
        if (elements[i].type == type)
            return i;
    return -1;
}

#define WITH_INT(type, first, c_type)                                                              \
    {                                                                                              \
        type, first, MPI_INT, (sizeof(c_type) + 3) / 4 * 4                                         \
    }

bool element_pair(MPI_Datatype type, struct element_pair *pair)
{
    static const struct element_pair pairs[] = {
        WITH_INT(MPI_FLOAT_INT, MPI_FLOAT, float),
        WITH_INT(MPI_DOUBLE_INT, MPI_DOUBLE, double),
        WITH_INT(MPI_LONG_INT, MPI_LONG, long),
        WITH_INT(MPI_SHORT_INT, MPI_SHORT, short),
        WITH_INT(MPI_LONG_DOUBLE_INT, MPI_LONG_DOUBLE, long double),
        WITH_INT(MPI_2INT, MPI_INT, int),
        { MPI_2INTEGER, MPI_INTEGER, MPI_INTEGER, sizeof(int) },
        { MPI_2REAL, MPI_REAL, MPI_REAL, sizeof(int) },
        { MPI_2DOUBLE_PRECISION, MPI_DOUBLE_PRECISION, MPI_DOUBLE_PRECISION, 2 * sizeof(int) },
    };

    for (size_t i = 0; i < sizeof(pairs) / sizeof(pairs[0]); i++)
        if (pairs[i].type == type) {
            *pair = pairs[i];
            return true;
        }
    return false;
}

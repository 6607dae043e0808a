#ifndef WEIR_COMMON_SHALLOW_H
#define WEIR_COMMON_SHALLOW_H

/* For the functions between a small request and its system call. The kernel's defences against
 * speculation make every return after that call a misprediction, so each frame costs about 25 ns.
 */
#define WEIR_SHALLOW static inline __attribute__((always_inline))

#endif

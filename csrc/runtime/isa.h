/* Kernels live in *.simd.c files, which the build compiles once per instruction set.
 *
 *     DECLARE_KERNEL(double, total, const double *x, int n);    in the header
 *     double KERNEL(total)(const double *x, int n) { ... }      in the *.simd.c file
 *     DISPATCH(total)(x, n);                                    anywhere
 */
#pragma once

#include <stdbool.h>

typedef enum { ISA_BASELINE, ISA_AVX2, ISA_AVX512 } Isa;

/* Set once, at import. */
extern Isa isa_active;
bool isa_supported(Isa isa);

/* Arrays that kernels read in whole vectors are padded to a multiple of this many doubles. */
enum { WIDEST_LANES = 8 };
enum { CACHE_LINE = 64, LINE_DOUBLES = CACHE_LINE / sizeof(double) };

#define DECLARE_KERNEL(type, name, ...)                                                                      \
    type name##_baseline(__VA_ARGS__);                                                                       \
    type name##_avx2(__VA_ARGS__);                                                                           \
    type name##_avx512(__VA_ARGS__)

#define KERNEL_JOIN(name, isa) name##_##isa
#define KERNEL_EXPAND(name, isa) KERNEL_JOIN(name, isa)
#define KERNEL(name) KERNEL_EXPAND(name, ISA_NAME)

#ifdef __x86_64__
#define DISPATCH(name)                                                                                       \
    (isa_active == ISA_AVX512 ? name##_avx512 : isa_active == ISA_AVX2 ? name##_avx2 : name##_baseline)
#else
#define DISPATCH(name) name##_baseline
#endif

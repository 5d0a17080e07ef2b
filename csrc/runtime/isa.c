#include "runtime/isa.h"

Isa isa_active = ISA_BASELINE;

bool isa_supported(Isa isa) {
#ifdef __x86_64__
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                      __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
#ifdef EMULATE_AVX512
    const bool avx512 = true;
#else
    const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw");
#endif
    if (isa == ISA_AVX2) return avx2;
    if (isa == ISA_AVX512) return avx2 && avx512;
#endif
    return isa == ISA_BASELINE;
}

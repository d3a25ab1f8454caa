#!/bin/bash
# Sluice's declarations of the CUDA driver agree with cuda.h: constants, type sizes, fields, prototypes and symbols.
set -eu
for directory in {"${CUDA_HOME:-/usr/local/cuda}",/usr,"${CONDA_PREFIX:-}"/targets/*}/include ''; do
    [ ! -f "$directory/cuda.h" ] || break
done
[ -n "$directory" ] || { echo "requires cuda.h, under CUDA_HOME" && exit 77; }
types=$SLUICE_SOURCE/mca/gpu/cuda/driver_types.h

cat >print.c <<EOF
#include <stddef.h>
#include <stdio.h>
#include "mca/gpu/cuda/driver_functions.h"
#define PRINT(value) printf("%s: %lld\n", #value, (long long)(value));
#ifdef CUDA_VERSION
/* cuda.h maps a function's name to its current symbol, such as cuMemAlloc to cuMemAlloc_v2. */
#define STRINGIFY(symbol) #symbol
#define FUNCTION(symbol, ...) \\
    _Static_assert(__builtin_types_compatible_p(__typeof__(symbol), CUresult(__VA_ARGS__)), #symbol); \\
    puts(STRINGIFY(symbol));
#else
#define FUNCTION(symbol, ...) puts(#symbol);
#endif
int main(void)
{
    CUDA_COMPONENT_FUNCTIONS(FUNCTION)
    CUDA_PROGRAM_FUNCTIONS(FUNCTION)
$(grep -oP '\bCU\w+(?= = | \(\()' "$types" | sed 's/.*/PRINT(&)/')
$(grep -oP '\bCU\w+(?=;)' "$types" | sed 's/.*/PRINT(sizeof(&))/')
$(grep -oP '\b(src|dst|Width|Height)\w*' "$types" |
    sed 's/.*/PRINT(offsetof(CUDA_MEMCPY2D, &)) PRINT(sizeof((CUDA_MEMCPY2D){0}.&))/')
}
EOF
cc -I"$SLUICE_SOURCE" -include "$types" -o print-actual print.c
cc -I"$SLUICE_SOURCE" -include "$directory/cuda.h" -o print-expected print.c
./print-actual >actual
./print-expected >expected
grep -q '^CU_STREAM_LEGACY: 1$' actual
grep -q '^offsetof(CUDA_MEMCPY2D, Height): ' actual
diff expected actual

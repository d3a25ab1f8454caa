/* main() is separate from harness.c, which the Python benchmarks load as a shared object. */
#include "bench.h"

int main(int argc, char **argv)
{
    return bench_main(argc, argv, benchmarks);
}

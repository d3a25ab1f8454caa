#include "test/model/rng.h"
#include "test/support/data.h"

static uint64_t rng_state;

void seed_rng(uint64_t seed)
{
    rng_state = seed << 28;
}

int random_int(int low, int high)
{
    return low + (int)(hash64(++rng_state) % (uint64_t)(high - low + 1));
}

bool random_chance(int denominator)
{
    return random_int(1, denominator) == 1;
}

int random_size(int high)
{
    int bits = 0;
    while (high >> bits)
        bits++;
    return random_int(0, high >> random_int(0, bits / 2));
}

/*
 * The model test's random number generator. All ranks use the same seed, so each can compute the accesses of
 * all others.
 */
#ifndef TEST_RNG_H
#define TEST_RNG_H

#include "test/support/harness.h"

void seed_rng(uint64_t seed);
/* Returns an integer from `low` to `high`, inclusive. */
int random_int(int low, int high);
/* Returns true with probability 1 / `denominator`. */
bool random_chance(int denominator);
/* Returns an integer from 0 to `high`, with a roughly log-uniform distribution. */
int random_size(int high);
#define RANDOM_ELEMENT(array) ((array)[random_int(0, ARRAY_LENGTH(array) - 1)])

#endif

/* The thresholds of datatype decoding. */
#pragma once

/* Constructors. The decoder recurses at most this deep in one pass, so that it needs little stack. */
enum { SLUICE_DECODE_RECURSION_MAX = 40 };
/* Integer and address arguments. A constructor with fewer is decoded faster than an attribute is set. */
enum { SLUICE_TYPE_CACHE_MIN_ARGUMENTS = 64 };

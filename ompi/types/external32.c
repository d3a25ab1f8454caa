#include "ompi/types/external32.h"

#include <endian.h>
#include <float.h>
#include <inttypes.h>

#if LDBL_MANT_DIG == 113
typedef long double quad_t;
#else
typedef __float128 quad_t;
#endif

SLUICE_INLINE void swap_number(char *restrict to, const char *restrict from, int width)
{
    union {
        uint16_t u16;
        uint32_t u32;
        uint64_t u64[2];
    } number;
    memcpy(&number, from, width);
    if (width == 2) {
        number.u16 = htobe16(number.u16);
    } else if (width == 4) {
        number.u32 = htobe32(number.u32);
    } else if (width >= 8) {
        uint64_t first_half = htobe64(number.u64[0]);
        bool swap_halves = width == 16 && BYTE_ORDER == LITTLE_ENDIAN;
        if (width == 16)
            number.u64[0] = htobe64(number.u64[1]);
        number.u64[swap_halves] = first_half;
    }
    memcpy(to, &number, width);
}

/* The compiler turns the loop of fixed length into one vector shuffle. */
SLUICE_INLINE void swap_blocks(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                               int64_t length, int64_t count, int width)
{
    enum { VECTOR = 32 };
    for (; count > 0; count--, to += to_stride, from += from_stride) {
        int64_t done = 0;
        for (; done + VECTOR <= length && BYTE_ORDER == LITTLE_ENDIAN; done += VECTOR) {
            char in[VECTOR], out[VECTOR];
            memcpy(in, from + done, VECTOR);
#pragma GCC unroll 32
            for (int i = 0; i < VECTOR; i++)
                out[i] = in[i ^ (width - 1)];
            memcpy(to + done, out, VECTOR);
        }
        for (; done < length; done += width)
            swap_number(to + done, from + done, width);
    }
}

SLUICE_VECTORISED static void swap_bytes(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                                         int64_t length, int64_t count, int width)
{
    if (width == 8)
        swap_blocks(to, to_stride, from, from_stride, length, count, 8);
    else if (width == 4)
        swap_blocks(to, to_stride, from, from_stride, length, count, 4);
    else if (width == 2)
        swap_blocks(to, to_stride, from, from_stride, length, count, 2);
    else if (width == 16)
        swap_blocks(to, to_stride, from, from_stride, length, count, 16);
    else
        swap_blocks(to, to_stride, from, from_stride, length, count, 1);
}

static void convert_long_double(char *memory, char *packed, bool to_file)
{
    long double value = 0;
    quad_t quad;
    if (to_file) {
        memcpy(&value, memory, sizeof value);
        quad = value;
        swap_number(packed, (char *)&quad, sizeof quad);
    } else {
        swap_number((char *)&quad, packed, sizeof quad);
        memset(memory, 0, sizeof value);
        value = (long double)quad;
        memcpy(memory, &value, LDBL_MANT_DIG == 64 ? 10 : sizeof value); /* x87 has padding */
    }
}

/* Sign- or zero-extends an integer of `size` bytes, at most 8. */
static uint64_t extend_integer(uint64_t bits, int size, bool is_signed)
{
    int shift = 64 - 8 * size;
    return is_signed ? (uint64_t)((int64_t)(bits << shift) >> shift) : bits << shift >> shift;
}

/* An integer whose size in the file is not its size in memory, such as long. */
static sluice_status_t convert_integer(const sluice_basic_type_t *type, char *memory, char *packed,
                                       bool to_file)
{
    bool is_signed = type->encoding != SLUICE_UNSIGNED;
    int from_size = to_file ? type->size : type->external_size,
        to_size = to_file ? type->external_size : type->size;
    uint64_t bits = 0;
    char *in_memory = (char *)&bits + (BYTE_ORDER == BIG_ENDIAN ? 8 - type->size : 0);
    char *in_file = (char *)&bits + 8 - type->external_size;
    memcpy(to_file ? in_memory : in_file, to_file ? memory : packed, from_size);
    uint64_t value = extend_integer(to_file ? bits : be64toh(bits), from_size, is_signed);
    if (extend_integer(value, to_size, is_signed) != value)
        return sluice_fail(SLUICE_ERR_CONVERSION,
                           "the value %" PRId64 " does not fit in the %d bytes that its type has in %s",
                           (int64_t)value, to_size, to_file ? "external32" : "memory");
    bits = to_file ? htobe64(value) : value;
    memcpy(to_file ? packed : memory, to_file ? in_file : in_memory, to_size);
    return SLUICE_OK;
}

/* Any nonzero value is true in the file. In memory, compilers expect exactly 1. */
static void decode_logical(char *memory, int width, const char *packed, int packed_width)
{
    bool is_true = false;
    for (int i = 0; i < packed_width; i++)
        is_true |= packed[i] != 0;
    memset(memory, 0, width);
    memory[BYTE_ORDER == BIG_ENDIAN ? width - 1 : 0] = (char)is_true;
}

sluice_status_t sluice_external32_convert(const sluice_basic_type_t *type, bool to_file,
                                          sluice_blocks_t blocks, char *packed)
{
    char *memory = sluice_to_pointer(blocks.offset);
    int width = type->size / type->scalar_count;
    bool decodes_logical = type->encoding == SLUICE_LOGICAL && !to_file;
    if (width == type->external_size && type->encoding != SLUICE_LONG_DOUBLE && !decodes_logical) {
        if (to_file)
            swap_bytes(packed, blocks.length, memory, blocks.stride, blocks.length, blocks.count, width);
        else
            swap_bytes(memory, blocks.stride, packed, blocks.length, blocks.length, blocks.count, width);
        return SLUICE_OK;
    }
    if (type->encoding == SLUICE_IEEE)
        return sluice_fail(SLUICE_ERR_CONVERSION, "a Fortran real of %d bytes has %d in external32", width,
                           type->external_size);
    for (; blocks.count > 0; blocks.count--, memory += blocks.stride)
        for (int64_t done = 0; done < blocks.length; done += width, packed += type->external_size)
            if (type->encoding == SLUICE_LONG_DOUBLE)
                convert_long_double(memory + done, packed, to_file);
            else if (decodes_logical)
                decode_logical(memory + done, width, packed, type->external_size);
            else
                SLUICE_TRY(convert_integer(type, memory + done, packed, to_file));
    return SLUICE_OK;
}

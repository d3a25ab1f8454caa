/* external32, against numbers written out a byte at a time. */
#include "ompi/types/external32.h"
#include "test/unit/support/unit.h"

#include <endian.h>
#include <math.h>

static sluice_status_t convert(sluice_basic_type_t type, bool to_file, void *memory, void *packed)
{
    sluice_blocks_t block = {sluice_to_address(memory), type.size, 1, 0};
    sluice_status_t status = sluice_external32_convert(&type, to_file, block, packed);
    assert_int_equal(*sluice_error_pop_message() != '\0', status != SLUICE_OK);
    return status;
}

UNIT(numbers_become_big_endian)
{
    enum { CAPACITY = 4096 };
    for (int i = 0; i < 2000; i++) {
        int width = 1 << random_int(0, 4), scalar_count = (int)random_int(1, 2);
        sluice_basic_type_t type = {.encoding = SLUICE_IEEE,
                                    .scalar_count = scalar_count,
                                    .external_size = width,
                                    .size = width * scalar_count};
        char memory[CAPACITY], decoded[CAPACITY] = {}, expected_decoded[CAPACITY] = {}, packed[CAPACITY] = {},
                               expected[CAPACITY] = {};
        int64_t length = type.size * random_int(1, 20), stride = length + random_int(0, 9),
                count = random_int(1, 4);
        fill_random(memory, count * stride);
        for (int64_t position = 0; position < count * length; position++) {
            int64_t byte = position % length, mirrored = byte - byte % width + width - 1 - byte % width;
            int64_t from = position / length * stride + (BYTE_ORDER == LITTLE_ENDIAN ? mirrored : byte);
            expected[position] = expected_decoded[from] = memory[from];
        }
        sluice_blocks_t blocks = {sluice_to_address(memory), length, count, stride};
        assert_int_equal(sluice_external32_convert(&type, true, blocks, packed), SLUICE_OK);
        assert_memory_equal(packed, expected, CAPACITY);
        blocks.offset = sluice_to_address(decoded);
        assert_int_equal(sluice_external32_convert(&type, false, blocks, packed), SLUICE_OK);
        assert_memory_equal(decoded, expected_decoded, CAPACITY);
    }
}

UNIT(a_long_fits_in_four_bytes_or_is_rejected)
{
    for (int i = 0; i < 20000; i++) {
        bool is_signed = random_int(0, 1);
        sluice_basic_type_t type = {.encoding = is_signed ? SLUICE_SIGNED : SLUICE_UNSIGNED,
                                    .scalar_count = 1,
                                    .external_size = 4,
                                    .size = 8};
        int64_t value = (random_int(0, 1) ? 1 : -1) * (INT64_C(1) << random_int(0, 40)) + random_int(-2, 2),
                decoded = 0;
        bool fits = is_signed ? value >= INT32_MIN && value <= INT32_MAX : value >= 0 && value <= UINT32_MAX;
        uint32_t packed;
        assert_int_equal(convert(type, true, &value, &packed), fits ? SLUICE_OK : SLUICE_ERR_CONVERSION);
        if (!fits)
            continue;
        assert_int_equal(be32toh(packed), (uint32_t)value);
        assert_int_equal(convert(type, false, &decoded, &packed), SLUICE_OK);
        assert_int_equal(decoded, value);
    }
}

UNIT(long_double_is_binary128)
{
    static const struct {
        long double value;
        uint8_t bytes[16];
    } rows[] = {{0, {}},
                {1, {0x3f, 0xff}},
                {-2.5L, {0xc0, 0x00, 0x40}},
                {INFINITY, {0x7f, 0xff}},
                {1 + 0x1p-52L, {0x3f, 0xff, [8] = 0x10}}};
    sluice_basic_type_t type = {
        .encoding = SLUICE_LONG_DOUBLE, .scalar_count = 1, .external_size = 16, .size = sizeof(long double)};
    EACH (row, rows) {
        long double value = row->value, decoded = 7;
        uint8_t packed[16];
        assert_int_equal(convert(type, true, &value, packed), SLUICE_OK);
        assert_memory_equal(packed, row->bytes, sizeof packed);
        assert_int_equal(convert(type, false, &decoded, packed), SLUICE_OK);
        assert_true(decoded == value);
    }
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_become_big_endian),
        cmocka_unit_test(a_long_fits_in_four_bytes_or_is_rejected),
        cmocka_unit_test(long_double_is_binary128),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr) != 0;
}

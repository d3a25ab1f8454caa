/* Lustre's layouts as untrusted bytes. test/filesystems has the valid ones. */
#include "mca/fs/lustre/striping.h"
#include "test/filesystems/lov.h"
#include "test/unit/support/unit.h"

UNIT(corrupt_layouts_decode_to_a_valid_stripe_or_none)
{
    static const struct lov parts[] = {
        {LOV_V1, LOV_MDT, 1 << 20, .stripe_count = 0},
        {LOV_V3, LOV_RAID0, 1 << 20, .stripe_count = 4, .start = 1 << 20},
        {LOV_V1, LOV_RAID0, 1 << 22, .stripe_count = LOV_ALL, .start = 1 << 30},
        {}};
    for (int i = 0; i < 100000; i++) {
        uint8_t bytes[LOV_BUFFER_SIZE] = {};
        int64_t size =
            (int64_t)(i % 4 ? encode_composite_layout(bytes, parts) : encode_plain_layout(bytes, parts[1]));
        for (int64_t mutation_count = random_int(0, 6); mutation_count > 0; mutation_count--)
            bytes[random_int(0, size - 1)] = (uint8_t)(random_int(0, 1) ? 0xff : random_int(0, 255));
        size = random_int(0, 3) ? size : random_int(1, size);
        int64_t offset = i % 3 ? random_int(0, INT64_C(1) << random_int(0, 40)) : LUSTRE_LAST_COMPONENT;
        /* A block of the exact size lets a sanitizer see any read past it. */
        void *exact = memcpy(malloc(size), bytes, size);
        lustre_striping_t striping = lustre_striping_decode(exact, size, offset);
        free(exact);
        assert_true(striping.size >= 0 && striping.size % (64 * SLUICE_KIB) == 0);
        assert_true(striping.count >= -32 && striping.count <= 2000);
        assert_true(!striping.is_found || striping.end > offset);
        assert_true(strlen(striping.pool) < sizeof striping.pool);
    }
}

UNIT(any_request_encodes_to_a_valid_layout)
{
    for (int i = 0; i < 10000; i++) {
        lustre_striping_t requested = {random_int(1, INT64_C(1) << random_int(0, 40)),
                                       .count = random_int(1, INT64_C(1) << random_int(0, 40))};
        static lustre_request_t request;
        lustre_striping_encode(&requested, &request);
        lustre_plain_t layout = request.header;
        assert_true(layout.stripe_size > 0 && layout.stripe_size % (64 * SLUICE_KIB) == 0);
        assert_true(requested.size > UINT32_MAX ||
                    llabs(layout.stripe_size - requested.size) < 64 * SLUICE_KIB);
        assert_int_equal(layout.stripe_count, sluice_min(requested.count, 2000));
    }
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(corrupt_layouts_decode_to_a_valid_stripe_or_none),
        cmocka_unit_test(any_request_encodes_to_a_valid_layout),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr) != 0;
}

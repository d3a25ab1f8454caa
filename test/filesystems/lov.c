#include "test/filesystems/lov.h"

#include <string.h>

static void store_little_endian(uint8_t *destination, int size, uint64_t value)
{
    for (int i = 0; i < size; i++)
        destination[i] = (uint8_t)(value >> 8 * i);
}

size_t encode_plain_layout(uint8_t *bytes, struct lov layout)
{
    store_little_endian(bytes, 4, layout.magic);
    store_little_endian(bytes + 4, 4, layout.pattern);
    store_little_endian(bytes + 16, 8, layout.is_builtin ? UINT64_MAX : 0);
    store_little_endian(bytes + 24, 4, layout.stripe_size);
    store_little_endian(bytes + 28, 2, layout.stripe_count);
    store_little_endian(bytes + 30, 2, LOV_ALL);
    if (layout.magic == LOV_V3)
        memcpy(bytes + 32, layout.pool, sizeof layout.pool);
    return layout.magic == LOV_V3 ? 48 : 32;
}

size_t encode_composite_layout(uint8_t *bytes, const struct lov *components)
{
    size_t count = 0;
    while (components[count].magic)
        count++;
    size_t total_size = 32 + 48 * count;
    for (size_t i = 0; i < count; i++) {
        uint8_t *entry = bytes + 32 + 48 * i;
        size_t size = encode_plain_layout(bytes + total_size, components[i]);
        store_little_endian(entry, 4, i + 1);
        store_little_endian(entry + 4, 4, components[i].flags);
        store_little_endian(entry + 8, 8, components[i].start);
        store_little_endian(entry + 16, 8, components[i + 1].start ? components[i + 1].start : UINT64_MAX);
        store_little_endian(entry + 24, 4, total_size);
        store_little_endian(entry + 28, 4, size);
        total_size += size;
    }
    store_little_endian(bytes, 4, LOV_COMPOSITE);
    store_little_endian(bytes + 4, 4, total_size);
    store_little_endian(bytes + 14, 2, count);
    return total_size;
}

#include "mca/fs/lustre/striping.h"

#include <endian.h>

enum { MAGIC_V1 = 0x0bd10bd0, MAGIC_V3 = 0x0bd30bd0, MAGIC_SPECIFIC = 0x0bd50bd0 };
enum { MAGIC_COMPOSITE = 0x0bd60bd0 };
enum { PATTERN_RAID0 = 0x1, PATTERN_MDT = 0x100, PATTERN_OVERSTRIPING = 0x200 };
enum { FLAG_STALE = 0x1, FLAG_INSTANTIATED = 0x10, FLAG_EXTENSION = 0x40, FLAG_PARITY = 0x80 };
enum { SIZE_ALIGNMENT = 1 << 16 };
enum { MIN_NEGATIVE_ENCODING = 0xffe0 }; /* from here, a 16-bit count or index is negative */

/* A composite layout is this header, its entries, and then the plain layout of each. */
typedef struct {
    uint32_t magic, size, generation;
    uint16_t flags, entry_count;
    uint64_t unused[2];
} composite_t;

typedef struct {
    uint32_t id, flags;
    uint64_t start, end;   /* in the file */
    uint32_t offset, size; /* of its plain layout */
    uint64_t unused[2];
} entry_t;

static_assert(sizeof(lustre_plain_t) == 32 && sizeof(composite_t) == 32 && sizeof(entry_t) == 48);
static_assert(sizeof(lustre_request_t) == 48 + 24 * LUSTRE_MAX_STRIPE_COUNT);

/* An ioctl takes native byte order. */
void lustre_striping_encode(const lustre_striping_t *requested, lustre_request_t *request)
{
    int64_t size = sluice_round_up(requested->size, SIZE_ALIGNMENT);
    request->header = (lustre_plain_t){
        .magic = requested->pool[0] ? MAGIC_V3 : MAGIC_V1,
        .pattern = PATTERN_RAID0 | PATTERN_OVERSTRIPING * requested->is_overstriped,
        .stripe_size = (uint32_t)sluice_min(size, 4 * SLUICE_GIB - SIZE_ALIGNMENT),
        .stripe_count = (uint16_t)sluice_min(requested->count, LUSTRE_MAX_STRIPE_COUNT),
        .first_target =
            (uint16_t)sluice_max(sluice_min(requested->first_target, MIN_NEGATIVE_ENCODING - 1), -1),
    };
    memcpy(request->pool, requested->pool, sizeof request->pool);
}

void lustre_striping_list_targets(lustre_request_t *request, int64_t first_target, int64_t target_count,
                                  int64_t total_target_count)
{
    request->header.magic = MAGIC_SPECIFIC;
    for (int i = 0; i < request->header.stripe_count; i++)
        request->stripes[i].target = (uint32_t)((first_target + i % target_count) % total_target_count);
}

static int64_t decode_int16(uint16_t little_endian)
{
    int64_t value = le16toh(little_endian);
    return value >= MIN_NEGATIVE_ENCODING ? value - (UINT16_MAX + 1) : value;
}

/* The attribute is little-endian. All plain versions have the same header. */
static lustre_striping_t decode_plain(const char *bytes, size_t size, bool *is_on_mdt)
{
    lustre_plain_t plain = {};
    if (size >= sizeof plain)
        memcpy(&plain, bytes, sizeof plain);
    uint32_t magic = le32toh(plain.magic), pattern = le32toh(plain.pattern);
    bool has_pool = magic == MAGIC_V3 || magic == MAGIC_SPECIFIC;
    if ((magic != MAGIC_V1 && !has_pool) || le32toh(plain.stripe_size) % SIZE_ALIGNMENT != 0)
        return (lustre_striping_t){.first_target = -1};
    *is_on_mdt = pattern & PATTERN_MDT;
    int64_t count = *is_on_mdt ? 1 : decode_int16(plain.stripe_count);
    lustre_striping_t striping = {.size = le32toh(plain.stripe_size),
                                  .count = count <= LUSTRE_MAX_STRIPE_COUNT ? count : 0,
                                  .first_target = decode_int16(plain.first_target),
                                  .end = INT64_MAX,
                                  .is_found = true,
                                  .is_overstriped = pattern & PATTERN_OVERSTRIPING,
                                  .is_instantiated = true,
                                  .is_builtin = plain.object_sequence == UINT64_MAX};
    if (has_pool && size >= sizeof plain + sizeof striping.pool)
        memcpy(striping.pool, bytes + sizeof plain, sizeof striping.pool - 1);
    return striping;
}

/* Of mirrors that hold `file_offset`, this selects the first. */
static lustre_striping_t decode_composite(const char *bytes, size_t size, size_t entry_count,
                                          int64_t file_offset)
{
    lustre_striping_t selected = {.first_target = -1};
    uint64_t selected_start = 0;
    if (entry_count > (size - sizeof(composite_t)) / sizeof(entry_t))
        return selected;
    for (size_t i = 0; i < entry_count; i++) {
        entry_t entry;
        memcpy(&entry, bytes + sizeof(composite_t) + i * sizeof entry, sizeof entry);
        size_t offset = le32toh(entry.offset), length = le32toh(entry.size);
        uint64_t flags = le32toh(entry.flags), start = le64toh(entry.start), end = le64toh(entry.end);
        if (flags & (FLAG_STALE | FLAG_PARITY) || offset > size || length > size - offset)
            continue;
        bool is_on_mdt = false;
        lustre_striping_t striping = decode_plain(bytes + offset, length, &is_on_mdt);
        striping.end = end < INT64_MAX ? (int64_t)end : INT64_MAX;
        striping.is_component = true;
        striping.is_instantiated = flags & FLAG_INSTANTIATED;
        if (flags & FLAG_EXTENSION) /* its stripe size is the amount by which it extends a component */
            striping.size = 0;
        if (!striping.is_found)
            continue;
        if (file_offset >= 0 && start <= (uint64_t)file_offset && file_offset < striping.end)
            return striping;
        if (file_offset == LUSTRE_LAST_COMPONENT && !is_on_mdt && !(flags & FLAG_EXTENSION) &&
            (!selected.is_found || start > selected_start)) {
            selected = striping;
            selected_start = start;
        }
    }
    return selected;
}

lustre_striping_t lustre_striping_decode(const void *bytes, size_t size, int64_t offset)
{
    composite_t header = {};
    if (size >= sizeof header)
        memcpy(&header, bytes, sizeof header);
    if (le32toh(header.magic) == MAGIC_COMPOSITE)
        return decode_composite(bytes, size, le16toh(header.entry_count), offset);
    return decode_plain(bytes, size, &(bool){});
}

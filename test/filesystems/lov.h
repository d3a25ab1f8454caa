/*
 * Encodes Lustre layouts from the byte offsets in Lustre's header, independently of the component's structs.
 */
#ifndef TEST_LOV_H
#define TEST_LOV_H

#include <stddef.h>
#include <stdint.h>

enum { LOV_V1 = 0x0bd10bd0, LOV_V3 = 0x0bd30bd0, LOV_SPECIFIC = 0x0bd50bd0 };
enum { LOV_COMPOSITE = 0x0bd60bd0, LOV_FOREIGN = 0x0bd70bd0 };
enum { LOV_RAID0 = 0x1, LOV_MDT = 0x100, LOV_OVERSTRIPED = 0x201 };
enum { LOV_STALE = 0x1, LOV_INSTANTIATED = 0x10, LOV_EXTENSION = 0x40 };
enum { LOV_ALL = 0xffff, LOV_TWICE_ALL = 0xfffe, LOV_MIN_SYMBOLIC = 0xffe0 }; /* counts */
enum { LOV_BUFFER_SIZE = 1024, LOV_MAX_COMPONENTS = 4 };

struct lov {
    uint32_t magic, pattern, stripe_size, stripe_count;
    uint64_t start; /* start and flags apply only to composite layouts */
    uint32_t flags;
    bool is_builtin; /* the server's own default */
    char pool[16];
};

/*
 * Both write into zeroed memory and return the encoded size. An entry with magic 0 terminates `components`.
 */
size_t encode_plain_layout(uint8_t *bytes, struct lov layout);
size_t encode_composite_layout(uint8_t *bytes, const struct lov *components);

#endif

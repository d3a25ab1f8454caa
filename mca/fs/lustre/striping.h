/* Lustre's layouts, as its client exchanges them with programs. The formats and numbers are those of its
 * header lustre_user.h; the library liblustreapi is not needed. */
#pragma once

#include "opal/common.h"

enum { LUSTRE_MAX_STRIPE_COUNT = 2000, LUSTRE_POOL_NAME_SIZE = 16 };
enum { LUSTRE_EVERY_TARGET = -1 }; /* as a count; -N is N stripes on every target */

/* A plain layout, or one component of a composite one. */
typedef struct {
    int64_t size, count;  /* 0 is unknown, or left to the file system */
    int64_t first_target; /* of a directory or a request; negative leaves it to the server */
    int64_t end;          /* the file offset at which the component ends */
    char pool[LUSTRE_POOL_NAME_SIZE];
    bool is_found, is_component, is_overstriped;
    bool is_instantiated; /* it has its objects, so `count` is final */
    bool is_builtin;      /* of a directory: the server's default, as no directory has set a layout */
} lustre_striping_t;

/* The header of a plain layout; version 3 continues with a pool's name. */
typedef struct {
    uint32_t magic, pattern;
    uint64_t object_id, object_sequence;
    uint32_t stripe_size;
    uint16_t stripe_count, first_target;
} lustre_plain_t;

/* The argument of the ioctl that sets the layout of a new file. */
typedef struct {
    lustre_plain_t header;
    char pool[LUSTRE_POOL_NAME_SIZE];
    struct {
        uint32_t unused[5], target;
    } stripes[LUSTRE_MAX_STRIPE_COUNT];
} lustre_request_t;

/* Sets the nearest layout that Lustre allows, in a zero-initialized request. */
void lustre_striping_encode(const lustre_striping_t *requested, lustre_request_t *request);
/* Confines an encoded request to `target_count` consecutive targets, of the file system's
 * `total_target_count`. */
void lustre_striping_list_targets(lustre_request_t *request, int64_t first_target, int64_t target_count,
                                  int64_t total_target_count);

/* As an offset, selects the component on storage targets that starts last: it holds most of a large file. */
enum { LUSTRE_LAST_COMPONENT = -1 };

/* Validates the attribute lustre.lov, and decodes the component that holds the file `offset`. */
lustre_striping_t lustre_striping_decode(const void *bytes, size_t size, int64_t offset);

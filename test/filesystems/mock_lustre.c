#include "test/filesystems/mock_lustre.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct lov layout_t[LOV_MAX_COMPONENTS];

/* The server fills in its own defaults, not the directory's, and limits the count to the targets. */
static void instantiate_component(struct lov *component)
{
    uint32_t target_count = component->pool[0] ? POOL_OST_COUNT : OST_COUNT;
    uint32_t count = component->stripe_count ? component->stripe_count : DEFAULT_STRIPE_COUNT;
    if (count >= LOV_MIN_SYMBOLIC)
        count = (LOV_ALL - count + 1) * target_count;
    if (component->pattern != LOV_OVERSTRIPED && count > target_count)
        count = target_count;
    component->stripe_count = component->pattern == LOV_MDT ? 0 : count;
    component->stripe_size = component->stripe_size ? component->stripe_size : DEFAULT_STRIPE_SIZE;
    component->flags |= LOV_INSTANTIATED;
    component->is_builtin = false;
}

/* Returns EEXIST if the file already has a layout. */
static int store_layout(layout_t layout)
{
    instantiate_component(&layout[0]);
    int fd = open(MOCK_LAYOUT_FILE, O_WRONLY | O_CREAT | O_EXCL, 0666);
    if (fd < 0)
        return errno;
    bool is_written = write(fd, layout, sizeof(layout_t)) == sizeof(layout_t);
    return close(fd) == 0 && is_written ? 0 : EIO;
}

void mock_inherit_layout(const struct mock *mock)
{
    layout_t layout = {{.magic = LOV_V1, .pattern = LOV_RAID0}};
    if (mock->mount.directory_layout[0].magic)
        memcpy(layout, mock->mount.directory_layout, sizeof layout);
    store_layout(layout);
}

/* Returns the number of different targets in a request's list, or 0 if one does not exist. */
static int count_listed_targets(const uint8_t *request, int stripe_count)
{
    uint32_t targets = 0, target;
    for (size_t i = 0; i < (size_t)stripe_count; i++) {
        memcpy(&target, request + 48 + 24 * i + 20, 4);
        if (target >= OST_COUNT)
            return 0;
        targets |= 1U << target;
    }
    return __builtin_popcount(targets);
}

int mock_set_layout(struct mock *mock, const uint8_t *request)
{
    layout_t layout = {};
    uint16_t count, first_target;
    memcpy(&layout->magic, request, 4);
    memcpy(&layout->pattern, request + 4, 4);
    memcpy(&layout->stripe_size, request + 24, 4);
    memcpy(&count, request + 28, 2);
    memcpy(&first_target, request + 30, 2);
    layout->stripe_count = count;
    mock->set_layout_count++;
    bool is_listed = layout->magic == LOV_SPECIFIC;
    if ((layout->magic != LOV_V1 && layout->magic != LOV_V3 && !is_listed) ||
        layout->stripe_size % 65536 != 0 || (count > 2000 && (is_listed || count < LOV_MIN_SYMBOLIC)) ||
        (first_target != LOV_ALL && first_target >= OST_COUNT))
        return EINVAL;
    if (layout->magic != LOV_V1) {
        memcpy(layout->pool, request + 32, sizeof layout->pool);
        layout->magic = LOV_V3;
    }
    mock->first_target = first_target == LOV_ALL ? -1 : first_target;
    mock->listed_target_count = is_listed ? count_listed_targets(request, count) : 0;
    if (is_listed && mock->listed_target_count == 0)
        return EINVAL;
    return mock->mount.layout_error ? mock->mount.layout_error : store_layout(layout);
}

size_t mock_encode_layout(const struct lov *components, uint8_t *bytes)
{
    if (components[1].magic)
        return encode_composite_layout(bytes, components);
    return components[0].magic ? encode_plain_layout(bytes, components[0]) : 0;
}

/* A later component is instantiated by the first write to it. */
size_t mock_encode_file_layout(int fd, uint8_t *bytes)
{
    layout_t layout = {};
    struct stat info;
    int layout_fd = open(MOCK_LAYOUT_FILE, O_RDONLY);
    if (layout_fd < 0)
        return 0;
    bool is_read = read(layout_fd, layout, sizeof layout) > 0 && fstat(fd, &info) == 0;
    close(layout_fd);
    for (int i = 1; is_read && i < LOV_MAX_COMPONENTS; i++)
        if (layout[i].start > 0 && (uint64_t)info.st_size > layout[i].start)
            instantiate_component(&layout[i]);
    return mock_encode_layout(layout, bytes);
}

/* The layouts of the mock's one Lustre file, with the behaviour of Lustre 2.18. */
#ifndef TEST_MOCK_LUSTRE_H
#define TEST_MOCK_LUSTRE_H

#include "test/filesystems/mock.h"

/* Gives the file its directory's layout, unless it has one. */
void mock_inherit_layout(const struct mock *mock);
/* LL_IOC_LOV_SETSTRIPE. Returns 0 or an errno. */
int mock_set_layout(struct mock *mock, const uint8_t *request);

/* These write the xattr lustre.lov to LOV_BUFFER_SIZE zeroed bytes, and return its size, or 0 for none. */
size_t mock_encode_layout(const struct lov *components, uint8_t *bytes);
size_t mock_encode_file_layout(int fd, uint8_t *bytes);

#endif

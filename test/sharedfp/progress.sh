#!/bin/bash
# On one node without sharedfp sm, no shared pointer call waits for rank 0, and every fallback works.
# shellcheck source=common
. "$SLUICE_SOURCE/test/sharedfp/common"
export OMPI_MCA_btl=self,vader

assert_appends messages ^sm compute
assert_appends lockedfile ^sm +no-udp compute
assert_appends lockedfile ^sm +no-udp +read-only-directory compute
assert_appends messages messages +no-udp send

unshare --ipc --net true || { echo "namespaces are not permitted" && exit 77; }
assert_appends '*' '' +private-ipc compute
assert_appends '*' '' +private-ipc +private-network compute
assert_appends lockedfile ^sm +private-network +read-only-directory compute

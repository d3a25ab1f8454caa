/* The umbrella header of the test harness. */
#ifndef TEST_TEST_H
#define TEST_TEST_H

#include "test/support/access.h"
#include "test/support/data.h"
#include "test/support/files.h"
#include "test/support/harness.h"
#include "test/support/process.h"
#include "test/support/route_log.h"

#endif

#!/bin/bash
# The counter server executes each authenticated request once, and nothing else.
set -eux
"$SLUICE_BUILD/test/sharedfp/counter_server"
"$SLUICE_BUILD/test/sharedfp/counter_server" ipv4

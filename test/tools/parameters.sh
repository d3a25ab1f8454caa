#!/bin/sh
# docs/parameters.md matches the parameter and hint tables in the code.
exec "$SLUICE_SOURCE/contrib/parameter-page" --check "$SLUICE_BUILD"

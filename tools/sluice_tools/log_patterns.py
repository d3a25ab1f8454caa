"""The patterns by which the tools recognize the library's log messages. Update them when a message changes."""

from __future__ import annotations

import re

LOG_PREFIX = "sluice: "
FRAMEWORKS = ("fs", "fbtl", "fcoll", "sharedfp")  # those that select a component for each file, in order

# A message about component selection. The groups are the framework, the component and the result.
SELECTION = re.compile(
    rf".*: ({'|'.join(FRAMEWORKS)}) (\w+) (offers priority -?\d+|declines: .*|is selected.*)"
)
SELECTED_PREFIX = "is selected"
UNKNOWN_PARAMETER_PREFIX = "there is no parameter "
SUGGESTION_SEPARATOR = "; did you mean "

# The remedies for warnings that do not state one, by message prefix. The first match applies.
REMEDIES = {
    "ignoring the hints file": "repair that file; if ROMIO_HINTS names it, you may unset the variable",
    "duplicate key ": "keep one line for that key",
    "ignoring ": "correct the value",
    "skipping ": "rebuild that component against this version of Sluice, or remove it",
    "there is no ": "select one of the components listed here",
    "components built for": "rebuild them with this Open MPI's mpicc",
}

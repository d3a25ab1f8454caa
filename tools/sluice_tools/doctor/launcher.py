"""Places the ranks of the test job on every node that the launcher knows."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path

# Two ranks test shared memory and locks within a node too.
RANKS_PER_NODE = 2
RANK_COUNT_OPTION = re.compile(r"--?(n|np|ntasks)(=.*)?|-n\d+")
MAPPING_OPTION = re.compile(
    r"--?(map-by|N|npernode|pernode|npersocket|rankfile|rf|ppn|perhost|rr|m|distribution|ntasks-per-node)(=.*)?"
    r"|-N\d+|rmaps_base_mapping_policy"
)


def get_placement(launcher: Sequence[str], is_open_mpi: bool, rank_count: int | None) -> list[str]:
    """Returns the options that `launcher` lacks. With a `rank_count`, the ranks go to the nodes in turn."""
    has_rank_count = any(map(RANK_COUNT_OPTION.fullmatch, launcher[1:]))
    count_options = ["-n", str(rank_count)] if rank_count and not has_rank_count else []
    if any(map(MAPPING_OPTION.fullmatch, launcher[1:])):
        return count_options
    is_counted = has_rank_count or rank_count is not None
    if Path(launcher[0]).name == "srun":
        # Outside a job, srun allocates one node.
        node_count = os.environ.get("SLURM_JOB_NUM_NODES", "1")
        default_count = RANKS_PER_NODE * (int(node_count) if node_count.isdecimal() else 1)
        options = (
            ["--distribution=cyclic"]
            if is_counted
            else ["-n", str(default_count), f"--ntasks-per-node={RANKS_PER_NODE}"]
        )
        return [*count_options, *options, "--overcommit"]
    if is_open_mpi:
        policy = "node" if is_counted else f"ppr:{RANKS_PER_NODE}:node"
        return [*count_options, "--map-by", f"{policy}:oversubscribe"]
    return [*count_options, "-ppn", "1" if is_counted else str(RANKS_PER_NODE)]

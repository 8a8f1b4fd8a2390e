"""Uses every core by giving each a batch of its own.

Threads that share one matrix product spin while they wait for each other. With a gateway or anything else on
the same cores, that is several times slower than one thread.
"""

import os
from concurrent.futures import ThreadPoolExecutor

import torch


def core_count() -> int:
    stated = os.environ.get("OMP_NUM_THREADS", "")
    return max(int(stated), 1) if stated.isdecimal() else min(os.cpu_count() or 1, 16)


def core_pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(core_count(), "reader", initializer=use_cores, initargs=(1,))


def use_cores(count: int) -> None:
    """Set how many cores the calling thread's torch operations use."""
    torch.get_num_threads()  # A thread copies the process's setting on first use, which must not come later.
    torch.set_num_threads(count)

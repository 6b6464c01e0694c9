"""Calls each function with ever more address space until it finishes, and prints what happened."""

import faulthandler
import os
import resource
import signal
import traceback

import numpy as np
import psutil
from methods import FUNCTIONS
from samples import sample

OUTCOMES = {0: "finished", 3: "MemoryError"}


def outcome(function, X, spare):
    if (child := os.fork()) == 0:
        signal.alarm(60)
        # Take up what the heap has free, so that `spare` is all that is left.
        limit, ballast = psutil.Process().memory_info().vms + (1 << 20), []
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit + spare))
        try:
            while True:
                ballast.append(np.empty(1 << 14, np.uint8))
        except MemoryError:
            resource.setrlimit(resource.RLIMIT_AS, (limit + spare, limit + spare))
        try:
            function(X, n_threads=2)
            os._exit(0)
        except MemoryError:
            os._exit(3)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(4)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return OUTCOMES.get(status, f"(status {status} with {spare} bytes)")


faulthandler.enable()
# NumPy itself crashes if it cannot allocate a broadcast's buffer, so those are made tiny.
np.setbufsize(16)
for name, function in FUNCTIONS.items():
    X, seen, spare = sample("clustered", 3000, 3 if name == "mountain" else 6), set(), 1 << 12
    function(X)  # It loads its modules; a failure there would be no MemoryError.
    while "finished" not in seen and spare < 1 << 32:
        seen.add(outcome(function, X, spare))
        spare *= 2
    # Then with room for a thread's stack too, but little else.
    seen |= {outcome(function, X, spare + (extra << 20)) for extra in (8, 12)}
    print(f"{name}:", *sorted(seen), flush=True)

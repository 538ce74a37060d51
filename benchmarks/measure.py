"""Time one case: the answers are checked first, then each side takes the median of three runs."""

import gc
import json
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple


class Peer(NamedTuple):
    name: str
    run: Callable


class Case(NamedTuple):
    name: str
    make: Callable  # the input
    ours: Callable
    peer: Peer
    check: Callable  # of the input, our answer and the peer's; raises if ours is wrong, and may return a note
    target: float | None = None


def race(case):
    data = case.make()
    note = case.check(data, case.ours(data), case.peer.run(data))
    (ours, our_peak), (peer, peer_peak) = (timed(run, data) for run in (case.ours, case.peer.run))
    return {"ours": ours, "peer": peer, "our_peak": our_peak, "peer_peak": peer_peak, "note": note or ""}


def timed(run, data):
    """The median time, and the most memory that a run took beyond what was in use before it (Linux only)."""
    time.sleep(0.2)  # BLAS's threads spin for a moment after the other side's last product
    gc.collect()
    times, peak = [], 0
    for _ in range(3):
        Path("/proc/self/clear_refs").write_text("5")
        before, start = _status("VmRSS"), time.perf_counter()
        answer = run(data)
        times.append(time.perf_counter() - start)
        peak = max(peak, _status("VmHWM") - before)
        del answer
    return statistics.median(times), peak


def in_fresh_process(module, function, argument):
    """So that no case inherits another's heap."""
    program = f"import json, sys, {module} as module; print(json.dumps(module.{function}(sys.argv[1])))"
    return json.loads(subprocess.check_output([sys.executable, "-c", program, argument]).splitlines()[-1])


def _status(field):
    return 1024 * int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1])

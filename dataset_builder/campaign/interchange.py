"""Parsl's interchange, run so that it ends with the driver and not before.

If Ctrl-C reached it, Parsl's clean-up would wait for it for ever, and cancel no job. If it outlived
a killed driver, its heartbeats would keep the idle jobs alive.
"""

import os
import runpy
import threading
import time


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


if __name__ == "__main__":
    os.setsid()
    threading.Thread(target=_end_with, args=(os.getppid(),), daemon=True).start()
    runpy.run_module("parsl.executors.high_throughput.interchange", run_name="__main__")

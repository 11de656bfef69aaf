"""Whether a process has ended, even if nobody has reaped it."""

import psutil


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False

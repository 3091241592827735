"""Types lines into a shell on a terminal: SHELL OPTION SETUP LINE... Each line must add one to the file `lines`."""

import os
import pty
import select
import sys
import time
from pathlib import Path

shell, option, setup, *lines = sys.argv[1:]
process, terminal = pty.fork()
if process == 0:
    os.execv(shell, [shell, option, "-i"])


def show_until(is_done):
    deadline = time.monotonic() + 60
    while not is_done():
        assert time.monotonic() < deadline, "the shell did not run the line"
        if select.select([terminal], [], [], 0.02)[0]:
            sys.stdout.buffer.write(os.read(terminal, 65536))


for count, line in enumerate([f"{setup}; sparkrig ready", *lines], start=1):
    os.write(terminal, f"{line}\n".encode())
    show_until(lambda count=count: len(Path("lines").read_text().splitlines()) >= count)
os.kill(process, 9)
os.waitpid(process, 0)

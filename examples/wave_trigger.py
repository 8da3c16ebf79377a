"""Runs a command each time someone waves: python wave_trigger.py playerctl play-pause"""

import argparse
import subprocess
import time

from streamrec import Event, Subscriber

REST_S = 3.0
"""Waves this soon after the command has finished are the same wish, and are ignored."""

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--connect", default="tcp://127.0.0.1:5556")
parser.add_argument("command")
parser.add_argument("arguments", nargs=argparse.REMAINDER)
options = parser.parse_args()

ready_at = 0.0
with Subscriber(options.connect, "event/wave/") as waves:
    for message in waves:
        if isinstance(message, Event) and message.phase == "start" and time.monotonic() >= ready_at:
            subprocess.run([options.command, *options.arguments], check=False)
            ready_at = time.monotonic() + REST_S

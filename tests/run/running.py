"""A streamrec command as a real process, seen from outside."""

import json
import os
import signal
import subprocess
import threading
import time
from contextlib import suppress

import psutil

DEADLINE_S = 60
PROMISE_S = 3 + 3
"""What is promised within three seconds, with room for a busy machine."""


def until(condition, seconds=DEADLINE_S, context=lambda: ""):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"not within {seconds} s\n{context()}"
        time.sleep(0.01)
    return value


def matching(messages, kind, **fields):
    return [m for m in messages if m["type"] == kind and fields.items() <= m.items()]


def decisions(messages, source=None):
    """Events, without what differs from run to run."""
    events = [e for e in matching(messages, "event") if source in (None, e["source"])]
    return [(e["label"], e["phase"], e["person"], round(e["t"], 6)) for e in events]


def assert_events_are_paired(messages):
    starts, ends = (matching(messages, "event", phase=phase) for phase in ("start", "end"))
    assert sorted(e["id"] for e in ends) == sorted({e["id"] for e in starts})
    assert len(starts) == len(ends)


def _refuse(constant):
    raise ValueError(f"{constant} in a message")


class Running:
    """Collects the JSON lines on its standard output, and its standard error."""

    def __init__(self, arguments, **popen):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        arguments = [os.fspath(argument) for argument in arguments]
        self.process = subprocess.Popen(arguments, start_new_session=True, **pipes | popen)
        self.messages, self.errors = [], []
        self._readers = [threading.Thread(target=self._read_errors)]
        if "stdout" not in popen:
            self._readers.append(threading.Thread(target=self._read_messages))
        for reader in self._readers:
            reader.start()

    def _read_messages(self):
        for line in self.process.stdout:
            self.messages.append(json.loads(line, parse_constant=_refuse))

    def _read_errors(self):
        for line in self.process.stderr:
            self.errors.append(line.decode())

    def of(self, kind, **fields):
        return matching(self.messages[:], kind, **fields)

    def until(self, condition, seconds=DEADLINE_S):
        return until(condition, seconds, lambda: f"{self.errors}\n{self.of('status')[-1:]}")

    def next(self, kind, seconds=DEADLINE_S, **fields):
        """The first such message from now on."""
        start = len(self.messages)
        return self.until(lambda: matching(self.messages[start:], kind, **fields), seconds)[0]

    def source(self, name):
        """Its entry in the newest status."""
        statuses = self.of("status")
        return statuses[-1]["sources"].get(name, {}) if statuses else {}

    def reaches(self, name, state, seconds=DEADLINE_S, since=None):
        """The source's entry, once it is in that state, or has been since message `since`."""
        newest = [i for i, m in enumerate(self.messages[:]) if m["type"] == "status"][-1:] or [0]
        start = newest[0] if since is None else since

        def entries():
            sources = [s["sources"] for s in matching(self.messages[start:], "status")]
            return [s[name] for s in sources if s.get(name, {}).get("state") == state]

        return self.until(entries, seconds)[0]

    def open_event(self, source):
        def unended():
            events = self.of("event", source=source)
            return events and events[-1]["phase"] == "start" and events[-1]

        return self.until(unended)

    def end_of(self, event, seconds=PROMISE_S):
        return self.until(lambda: self.of("event", id=event["id"], phase="end"), seconds)[0]

    def family(self):
        """It and whatever it started, if they still run."""
        alive = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if os.getsid(process.pid) == self.process.pid and process.status() != "zombie":
                    alive.append(process)
        return alive

    def capture(self):
        return self.until(lambda: [p for p in self.family() if p.pid != self.process.pid])[0]

    def stop(self, number=signal.SIGINT):
        """As Ctrl-C and systemd do, to every process."""
        os.killpg(self.process.pid, number)
        return self.finish(PROMISE_S)

    def finish(self, seconds=DEADLINE_S):
        """The exit status, after the checks that hold for every run."""
        status = self.process.wait(seconds)
        until(lambda: not self.family(), PROMISE_S)
        for reader in self._readers:
            reader.join()
        assert "Traceback" not in "".join(self.errors), "".join(self.errors)
        if status >= 0:
            assert_events_are_paired(self.messages)
        for message in self.of("status"):
            for source in message["sources"].values():
                assert source["captured"] == source["used"] + source["dropped"]
        return status

    def kill(self):
        for process in self.family():
            with suppress(psutil.Error):
                process.kill()
        self.process.wait()
        for reader in self._readers:
            reader.join()
        for pipe in filter(None, (self.process.stdout, self.process.stderr)):
            pipe.close()

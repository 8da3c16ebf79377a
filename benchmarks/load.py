"""Many paced one-person feeds into one `streamrec live`, and then ten times that load.

The senders and the subscriber run on the same machine, and take their share of its cores.
"""

import time
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import click
import numpy as np
import zmq
from feeding import open_feeds, performances, send_pose, sleep_until
from product import Running, running

RATE = 30
_SETTLE_S, _PATIENCE_S = 0.5, 30
_COLUMNS = "load|sent|used|dropped|uncounted|predictions|skipped|delay, median|p99|cores"


def _send(feeds: list[zmq.Socket[bytes]], sources: int, speed: int, frames: int) -> float:
    """The sources are out of step, as separate cameras are. Returns when their clocks began."""
    (poses,) = performances(1)
    began = time.monotonic()
    for index in range(frames):
        for source in range(sources):
            t = (index + source / sources) / RATE
            sleep_until(began + t / speed)
            pose = poses[(index + 7 * source) % len(poses)]
            send_pose(feeds[source % len(feeds)], f"room{source}", 0, index, t, [pose])
    # What a full queue lost shows only as a gap before a later message.
    time.sleep(_SETTLE_S)
    for source in range(sources):
        send_pose(feeds[source % len(feeds)], f"room{source}", 0, frames, (frames + 1) / RATE, [])
    return began


def _receive(live: Running, sent: int) -> tuple[list[tuple[float, float]], dict[str, Any]]:
    """Until every frame is counted, or the command ends."""
    predictions, sources = [], {}
    for message in live.messages():
        if message["type"] == "prediction":
            predictions.append((message["t"], message["received"]))
        elif message["type"] == "status":
            sources = message["sources"]
            if sum(source["captured"] for source in sources.values()) >= sent:
                break
    return predictions, sources


def measure(feed_count: int, sources: int, speed: int, seconds: float) -> list[object]:
    frames = round(seconds * RATE * speed)
    sent = sources * (frames + 1)
    with (
        open_feeds(feed_count) as (feeds, options),
        running("", "live", *options) as live,
        ThreadPoolExecutor(1) as pool,
    ):
        received = pool.submit(_receive, live, sent)
        try:
            for feed in feeds:
                feed.recv()
            time.sleep(_SETTLE_S)
            cpu = live.cpu_seconds()
            began = _send(feeds, sources, speed, frames)
            cpu = live.cpu_seconds() - cpu
            wait([received], _PATIENCE_S)
        finally:
            live.process.terminate()
        predictions, statuses = received.result()
    t, arrived = np.array(predictions).T
    delays = np.percentile(1000 * (arrived - began - t / speed), [50, 99])
    used, dropped, skipped = (
        sum(status[count] for status in statuses.values())
        for count in ("used", "dropped", "skipped")
    )
    counts = (sent, used, dropped, sent - used - dropped, len(predictions), skipped)
    return [
        f"{sources} sources at {RATE * speed} frames a second",
        *(f"{count:,}" for count in counts),
        *(f"{delay:.0f} ms" for delay in delays),
        f"{cpu / seconds:.2f}",
    ]


@click.command(help=__doc__)
@click.option("--feeds", default=64, show_default=True)
@click.option("--seconds", default=20.0, show_default=True, help="For each of the three loads.")
def main(feeds: int, seconds: float) -> None:
    names = _COLUMNS.split("|")
    click.echo(f"| {' | '.join(names)} |\n{'|---' * len(names)}|")
    for sources, speed in [(feeds, 1), (feeds, 10), (feeds * 10, 1)]:
        click.echo(f"| {' | '.join(map(str, measure(feeds, sources, speed, seconds)))} |")


if __name__ == "__main__":
    main()

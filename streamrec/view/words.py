"""Results and states as lines of text."""

from heapq import nlargest

from streamrec.recognize.results import Event, Prediction
from streamrec.wire.ledger import Gap, Message, Restart
from streamrec.wire.messages import Pose, SourceStatus, Status


def printable(text: str) -> str:
    r"""A name from a file or a feed must not be able to steer the terminal.

    >>> printable("a\x1b[2J\n")
    'a?[2J?'
    """
    return text if text.isprintable() else "".join(c if c.isprintable() else "?" for c in text)


def event_line(event: Event) -> str:
    """
    >>> event_line(Event("cam0", 2.5, 1, "wave", 0.93, 7, "start", 2.0))
    '    2.50 s  cam0  person 1  wave  start (score 0.93)'
    """
    if event.phase == "start":
        detail = f"score {event.score:.2f}"
    else:
        why = "" if event.reason == "finished" else f", {event.reason}"
        detail = f"after {event.t - event.start_t:.1f} s{why}"
    who = f"{event.source}  person {event.person}"
    return printable(f"{event.t:8.2f} s  {who}  {event.label}  {event.phase} ({detail})")


def top_scores(prediction: Prediction, count: int) -> list[tuple[str, float]]:
    """Scores that look equal keep the model's order, so the rows near zero do not flicker."""
    return nlargest(count, prediction.scores.items(), key=lambda item: round(item[1], 2))


def vitals(status: SourceStatus) -> str:
    """
    >>> vitals(SourceStatus("running", fps=29.8, latency_ms=14.2, dropped=3))
    '30 fps, delay 14 ms, 3 dropped'
    """
    if status.state != "running" or not status.fps:
        return printable(status.state)
    delay = f"{status.latency_ms:.{0 if status.latency_ms >= 10 else 1}f}"
    dropped = f", {status.dropped} dropped" if status.dropped else ""
    return f"{status.fps:.0f} fps, delay {delay} ms{dropped}"


def message_line(message: Message) -> str:
    """
    >>> message_line(Gap("event/wave/cam0/", 2))
    'missed 2 messages of event/wave/cam0/'
    """
    match message:
        case Event():
            return event_line(message)
        case Prediction(source, t, person, label, score):
            line = f"{t:8.2f} s  {source}  person {person}  {label} {score:.2f}"
        case Pose(source, t, layout, people):
            line = f"{t:8.2f} s  {source}  {layout} poses: {len(people)}"
        case Status(state, backend, _, sources):
            each = (f"{name}: {source.error or vitals(source)}" for name, source in sources.items())
            line = "; ".join([f"    status  {state}, {backend} back end", *each])
        case Gap(topic, missed):
            line = f"missed {missed} messages of {topic}"
        case Restart():
            line = "the publisher has restarted"
        case _:
            line = f"{message.reason}; still trying"
    return printable(line)

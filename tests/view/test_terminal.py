import io
import threading

from msgspec.structs import replace
from rich.console import Console
from view_samples import FIGURE, sight, status, waving

from streamrec.view.terminal import Terminal
from streamrec.view.views import Views


def shown(*news, height=24):
    screen = io.StringIO()
    terminal = Terminal(
        Console(file=screen, force_terminal=True, color_system=None, width=80, height=height)
    )
    for each in news:
        terminal.send(each)
    terminal.close()
    return screen.getvalue()


def test_a_terminal_shows_people_actions_rate_and_delay(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    results = waving()
    text = shown(sight(), results, status(results[1:], cam0="running"))
    assert "cam0  person 1  wave  start (score 0.90)" in text
    assert "cam0  30 fps, delay 12 ms" in text
    assert "person 1  wave       wave 0.90  none 0.10" in text
    assert text.count("\x1b[?25l") == text.count("\x1b[?25h") == 1, "the cursor comes back"


def test_names_stay_text_and_a_crowd_fits_the_screen(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    name = "[bold]\x1b]0;title\x07:smile:"
    crowd = [waving(0, name, person, "[/x]")[0] for person in range(100)]
    text = shown(sight(source=name), crowd, height=10)
    assert "[bold]?]0;title?:smile:" in text
    assert ("[/x] 0.90" in text, "and more" in text, "person 9" in text) == (True, True, False)


def test_a_paused_terminal_holds_nothing_up():
    class Paused(io.StringIO):
        def write(self, text):
            if "person" in text:
                blocked.set()
                resume.wait()
            return len(text)

    blocked, resume = threading.Event(), threading.Event()
    terminal = Terminal(Console(file=Paused(), force_terminal=True))
    terminal.send(waving())
    assert blocked.wait(20)
    for _ in range(30_000):
        terminal.send([])
    assert len(terminal._news) < 30_000
    resume.set()
    terminal.close()


def test_a_pipe_gets_one_plain_line_for_each_event(capfd):
    results = waving(2.5)
    with Views() as views:
        views.frame("cam0", FIGURE[0], [1], None)
        views.results(results)
        views.status(status(cam0="running"))
        views.results([replace(results[1], t=4.0, phase="end", reason="person_lost")])
    assert capfd.readouterr().out.splitlines() == [
        "    2.50 s  cam0  person 1  wave  start (score 0.90)",
        "    4.00 s  cam0  person 1  wave  end (after 2.5 s, person_lost)",
    ]

"""`kbuild review` in a real pseudo-terminal, read through a terminal emulator."""

import os
import sys
import time

import pytest

import kbuild

pexpect, pyte = pytest.importorskip("pexpect"), pytest.importorskip("pyte")


class Terminal:
    def __init__(self, *arguments, **variables):
        self.screen = pyte.Screen(80, 24)
        self.stream = pyte.ByteStream(self.screen)
        self.child = pexpect.spawn(
            sys.executable,
            ["-c", "from kbuild.cli import main; main()", "review", *map(str, arguments)],
            dimensions=(24, 80),
            env=os.environ | {"TERM": "xterm", "COLUMNS": "80", "LINES": "24"} | variables,
        )

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display)

    def wait_for(self, wanted):
        """Until the text is on the screen and the program waits for a key."""
        deadline = time.monotonic() + 60
        while True:
            waiting = not self.child.getecho()
            try:
                self.stream.feed(self.child.read_nonblocking(65536, timeout=0.02))
            except pexpect.TIMEOUT:
                if waiting and wanted in self.text:
                    return
            assert time.monotonic() < deadline, self.text

    def press(self, key, wanted):
        self.child.send(key)
        self.wait_for(wanted)

    def leave(self, key):
        self.child.send(key)
        farewell = self.child.read().decode()
        self.child.close()
        return self.child.exitstatus, farewell


@pytest.fixture
def review(path):
    terminals = []

    def start(*options, **variables):
        terminals.append(Terminal(path, *options, **variables))
        terminals[-1].wait_for("1 of ")
        return terminals[-1]

    yield start
    for terminal in terminals:
        terminal.child.close(force=True)


def test_each_key_is_saved_at_once_and_can_be_undone(review, decided):
    terminal = review()
    assert "car is a synonym of automobile" in terminal.text
    terminal.press("u", "Nothing to undo")
    terminal.press("a", "2 of ")
    assert decided() == {("automobile", "car"): ("accepted", "synonym")}
    assert "SECRET vehicles such as cars.  (Manual;" in terminal.text
    terminal.press("m", "share")
    terminal.press("r", "3 of ")
    assert decided()["car", "vehicle"] == ("rejected", None)
    terminal.press("s", "4 of ")
    terminal.press("u", "3 of ")
    terminal.press("u", "2 of ")
    assert ("car", "vehicle") not in decided()
    terminal.press("4", "Accepted: vehicle is of the same kind as car")
    assert decided()["car", "vehicle"] == ("accepted", "cohyponym")
    code, farewell = terminal.leave("q")
    assert code == 0
    assert "Saved: 2 accepted, 0 rejected." in farewell


def test_others_can_write_while_it_waits_and_it_outlasts_their_lock(review, path, decided):
    terminal = review("--type", "hypernym", KBUILD_LOCK_WAIT="0")
    with kbuild.open(path) as other, other.transaction():
        other.reject("truck", "vehicle")
        terminal.press("a", "Not saved:")
    terminal.press("a", "That was the last one.")
    assert decided() == {
        ("truck", "vehicle"): ("rejected", None),
        ("car", "vehicle"): ("accepted", "hypernym"),
    }
    assert terminal.leave("\x03")[0] == 0


def test_a_term_cannot_steer_the_terminal(review, awkward):
    terminal = review("--term", next(term for term in awkward if "\x1b" in term))
    assert "odd is related to  ]0;title  [31mred" in terminal.text
    assert "[2J[bold]<b>odd</b>  ([link=x]Memo)" in terminal.text
    assert terminal.screen.title == ""

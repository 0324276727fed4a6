"""What the reports and the progress display say."""

import re
import signal
from decimal import Decimal

import pytest

from dnfcount.display.text import readable
from dnfcount.model.control import Control
from tests.shell import Terminal, call, slow_formulas
from tests.steering import eager_heads
from tests.truth import uniform_clauses

TWO_OF_THREE = "w 1 0.5\nw 2 0.5\n1 2 0\n2 3 0\n1 3 0\n"


def report(*arguments, input):
    done = call(*arguments, "--format", "report", input=input)
    assert done.returncode == 0, done.stderr
    return re.sub(r"\s+", " ", done.stdout)


def test_a_weighted_report_compares_the_usual_approximations():
    text = report("exact", input=TWO_OF_THREE)
    assert "rare-event sum 0.75 (+50.0% off)" in text.replace("0.7500", "0.75")
    assert "min-cut upper bound 0.5781 (+15.6% off)" in text
    assert "default weight on 1 variable " in text
    assert "rare-event" not in report("exact", input="1 2 0\n")
    assert "rare-event" not in report("exact", "--complement", input=TWO_OF_THREE)


def test_info_says_how_far_off_the_approximations_may_be():
    """Its bounds on the probability are one clause's 0.25 and the min-cut bound."""
    text = report("info", input=TWO_OF_THREE)
    assert "(+29.7% to +200.0% off)" in text and "0.5781 (+0.0% to +131." in text


def test_the_report_says_how_much_was_counted_exactly(monkeypatch):
    eager_heads(monkeypatch)
    clauses = "".join(f"{a} {b} {c} {d} 0\n" for a, b, c, d in uniform_clauses(1, 30, 12, 4))
    text = report("estimate", "-s", 1, "-e", 0.01, input=clauses)
    found = re.search(r"counted exactly (\d+) clauses, with ([\d.]+)% of the probability", text)
    assert 2 <= int(found[1]) < 12 and 20 < float(found[2]) < 100


@pytest.mark.parametrize(
    ("value", "text"),
    [("0.00007195", "7.195e-05"), ("0.001", "0.001"), ("3e-400", "3e-400"), ("0", "0")],
)
def test_a_small_number_has_an_exponent(value, text):
    assert readable(Decimal(value)) == text


def test_small_probabilities_read_so_in_a_report():
    assert "probability 7.195e-05 " in report("exact", input="w 1 0.00007195\n1 0\n")


def test_importance_names_fussell_vesely_and_marks_ranks_that_are_not_settled():
    exact = report("importance", input=TWO_OF_THREE)
    sampled = report("importance", "--method", "naive", "-s", 1, input=TWO_OF_THREE)
    assert "Fussell-Vesely" in exact and "~" not in exact
    assert "P / 200" in sampled and all(f"~ {variable} " in sampled for variable in (1, 2, 3))


@pytest.mark.parametrize(("cause", "status"), [("timeout", 3), ("ctrl-c", 130)])
def test_importance_that_is_stopped_prints_what_it_has(cause, status, monkeypatch):
    def stop(self, progress):
        if progress.phase == "sampling" and progress.done and progress.bounds is None:
            if cause == "timeout":
                self.timeout = 0
            else:
                signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Control, "show", stop)
    monkeypatch.setattr(signal, "setitimer", lambda *_: None)  # no limit on winding up
    done = call("importance", "--method", "naive", "--format", "report", input=TWO_OF_THREE)
    assert done.returncode == status
    assert "partial" in done.stdout and "heaviest clauses" in done.stdout


def test_a_long_exact_count_shows_its_bounds_and_points_to_estimate(tmp_path):
    terminal = Terminal("exact", slow_formulas(tmp_path, 1) / "0.dnf", "--timeout", 30)
    screen = terminal.read_until("would be quicker")
    terminal.process.send_signal(signal.SIGINT)
    assert "certainly from 0." in screen and "`dnfcount estimate` would be quicker" in screen
    assert "The bounds are certain" in terminal.read_until()

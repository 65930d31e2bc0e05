"""Both renderers, on one document with every kind of block."""

import io

import pytest

from envs.display.chart_data import Matrix, Sentences
from tournaments.present.document import (
    Bullets,
    Document,
    Example,
    Glossary,
    Point,
    Points,
    Section,
    Table,
    Text,
    chart_section,
)
from tournaments.present.terminal import as_text, make_console, print_document
from tournaments.present.webpage import as_notebook, as_page

HOSTILE = "<img src=x>[red]\x1b[2J\u202e"
BLOCKS = [
    Text(HOSTILE),
    Text(HOSTILE, "code"),
    Bullets([HOSTILE]),
    Glossary({HOSTILE: HOSTILE}),
    Table.of_rows([HOSTILE, HOSTILE], [[HOSTILE, HOSTILE]]),
    Points([Point(HOSTILE, HOSTILE, HOSTILE, [Example("1", HOSTILE, HOSTILE)])]),
]
CHARTS = (
    Sentences(HOSTILE, HOSTILE, [HOSTILE]),
    Matrix(HOSTILE, HOSTILE, [HOSTILE], [(HOSTILE, [1])]),
)
DOCUMENT = Document(
    heading=HOSTILE,
    verdict=HOSTILE,
    findings=[f"{HOSTILE}."],
    sections=[
        Section(BLOCKS, HOSTILE, HOSTILE, needs_title=True),
        *(chart_section(chart, 1) for chart in CHARTS),
    ],
)


def in_detail(document):
    print_document(document, make_console(text := io.StringIO()), details=True)
    return text.getvalue()


@pytest.mark.parametrize("render", [as_text, in_detail, as_page, as_notebook])
def test_a_users_text_stays_text(render):
    shown = render(DOCUMENT)
    assert "[red]" in shown and "\x1b" not in shown and "\u202e" not in shown
    assert ("<img" in shown) == (render in (as_text, in_detail))


def test_styles_and_glossaries_are_printed_on_request_and_stay_in_the_report(command, tmp_path):
    words = "run", "poker6", "--episodes", 60
    quiet, full = command(*words, "--report", "r.html").stdout, command(*words, "--details").stdout
    for detail in ("VPIP", "with luck left in"):
        assert detail not in quiet and detail in full
        assert detail in (tmp_path / "r.html").read_text("utf-8")
    assert set(quiet.splitlines()) < set(full.splitlines())


@pytest.mark.parametrize(("episodes", "is_settled"), [(20, False), (20_000, True)])
def test_a_matrix_is_printed_once_something_in_it_is_settled(command, episodes, is_settled):
    words = "run", "poker-heads-up", "--episodes", episodes, "--seed", 1, "--workers", 1
    assert ("bb/100 against  " in command(*words).stdout) == is_settled
    assert "bb/100 against  " in command(*words, "--details").stdout


@pytest.mark.parametrize(("width", "is_shown"), [(50, False), (80, True)])
def test_a_matrix_is_printed_whole_or_not_at_all(command, monkeypatch, width, is_shown):
    monkeypatch.setenv("COLUMNS", str(width))
    printed = command("run", "poker6", "--episodes", 600, "--details").stdout
    assert "…" not in printed and ("~ not settled" in printed) == is_shown


@pytest.mark.parametrize("width", [40, 60, 80, 200])
def test_a_wide_table_is_split_and_every_figure_stays_whole(width):
    titles = ["name", *(f"a long title {n}" for n in range(6))]
    rows = [[name, *(f"{name}{n},000.0 ±0.3" for n in range(6))] for name in ("A", "B")]
    text = io.StringIO()
    document = Document(sections=[Section([Table.of_rows(titles, rows)])])
    print_document(document, make_console(text, width=width))
    lines = text.getvalue().splitlines()
    assert all(title in text.getvalue() for title in titles)
    for name, *figures in rows:
        own = " ".join(line for line in lines if line.startswith(f" {name} "))
        assert all(figure in own for figure in figures)
    assert (text.getvalue().count("name") == 1) == (width == 200)


def test_a_sweep_can_be_read_at_eighty_columns(command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    printed = command("run", "dreidel-bedtime", "--episodes", 20, "--workers", 1).stdout
    rules = [line.split()[:3] for line in printed.splitlines()]
    assert "…" not in printed and rules.count(["20", "6", "200"]) == 2

from dataclasses import replace

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.text import Text

import camus
from camus.report.extracts import Extracts


@pytest.fixture(autouse=True)
def shown(monkeypatch):
    calls = []
    pyplot.switch_backend("agg")
    monkeypatch.setattr(pyplot, "show", lambda: calls.append(True))
    yield calls
    pyplot.close("all")


@pytest.mark.parametrize("name", camus.pl.__all__)
def test_every_plot_draws_names_as_text(name, result, awkward):
    figure = getattr(camus.pl, name)(result, return_fig=True)
    figure.canvas.draw()
    texts = {text.get_text(): text for text in figure.findobj(Text)}
    expected = {"scores": ["<em>a"], "ranking": ["<u>mine"]}.get(name, awkward[1:])
    assert [label for label in expected if label not in texts or texts[label].get_parse_math()] == []


def test_ax_show_and_save_work_as_in_scanpy(saved_run, result, shown, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ax = pyplot.subplots()[1]
    assert camus.pl.ranking(result, ax=ax) is ax
    assert isinstance(camus.pl.ranking(saved_run[1], show=False, save="_a.svg"), Axes) and not shown
    assert camus.pl.ranking(result, save=tmp_path / "b.svg") is None and shown
    assert (tmp_path / "figures" / "camus_ranking_a.svg").is_file() and (tmp_path / "b.svg").is_file()


def test_the_plots_show_the_result_s_numbers(result):
    _, by_number = camus.pl.cell_map(result, ["<u>mine", "confidence"], show=False)
    assert np.array_equal(by_number.collections[0].get_array(), result.labels["confidence"])
    ax = camus.pl.scores(result, "camus_score", show=False)
    rows, columns = ([label.get_text() for label in axis.get_ticklabels()] for axis in (ax.yaxis, ax.xaxis))
    drawn = ax.images[0].get_array()[rows.index("b"), columns.index("scibet")]
    assert drawn == result.ranking.set_index("candidate")["camus_score"]["b:scibet"]
    assert len(camus.pl.markers(result, "=1+1", n_genes=2, show=False).get_yticks()) == 2


def test_what_cannot_be_drawn_gets_one_message_and_no_figure(result, tissue):
    for draw, message in [
        (lambda: camus.pl.cell_map(result, "colour"), "Choose from: label"),
        (lambda: camus.pl.markers(result, "nobody"), "no markers for 'nobody'"),
        (lambda: camus.pl.scores(result, "status"), "no numbers"),
        (lambda: camus.pl.cell_map(replace(result, extracts=Extracts())), "without a cell map"),
        (lambda: camus.pl.composition(tissue[1]), "not a cohort"),
        (lambda: camus.pl.ranking(tissue[0]), "Give the Result"),
    ]:
        with pytest.raises(camus.InputError, match=message):
            draw()
    assert not pyplot.get_fignums()

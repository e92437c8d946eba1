import pandas as pd
from matplotlib.figure import Figure

from evofeat.experiments.style import as_text, save_figure, save_table


def test_the_same_figure_gives_the_same_files(tmp_path):
    for folder in "ab":
        fig = Figure(figsize=(2, 2))
        fig.subplots().plot([0, 1])
        save_figure(fig, "line_0.5", tmp_path / folder)
    for name in ("line_0.5.png", "line_0.5.pdf"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()


def test_each_column_gets_the_decimals_that_it_needs():
    table = pd.DataFrame({"mean": [0.86, 0.831899], "count": [51, None], "p": [0.5, 1.234e-9]})
    assert as_text(table).to_numpy().tolist() == [
        ["0", "0.8600", "51", "0.5"],
        ["1", "0.8319", "–", "1.23e-09"],
    ]


def test_text_stays_text_in_latex(tmp_path):
    table = pd.DataFrame({"gain %": [0.5]}, index=pd.Index(["a_b & $c"], name="my_method"))
    csv = save_table(table, "t", tmp_path, caption="95% of a_b")
    pd.testing.assert_frame_equal(pd.read_csv(csv, index_col=0), table)
    latex = (tmp_path / "t.tex").read_text()
    for escaped in (r"gain \%", r"a\_b \& \$c", r"my\_method", r"\caption{95\% of a\_b}"):
        assert escaped in latex

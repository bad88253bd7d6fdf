import pandas as pd

from nfs_automl.cli.display import remark, show_features


def test_a_users_text_stays_text(capsys):
    formula = "[red]a[/bold] :smile: \x1b]0;title\x07 / " + "long " * 40 + "end"
    show_features(pd.DataFrame({"name": ["[b]n"], "formula": [formula], "gain": [0.5]}))
    remark(formula)
    for printed in capsys.readouterr():
        assert formula.replace("\x1b", r"\x1b").replace("\x07", r"\x07") in printed
        assert "\x1b" not in printed

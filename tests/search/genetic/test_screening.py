from nfs_automl.search.genetic.screening import screen


def test_one_screen_finds_a_product_whose_factors_are_useless_alone(chessboard, prior, solution):
    assert screen(chessboard, prior, (prior.draw_product(),), label=0)[0] == solution


def test_a_product_already_held_is_not_proposed(chessboard, prior, solution):
    assert solution not in screen(chessboard, prior, (solution,), label=0)

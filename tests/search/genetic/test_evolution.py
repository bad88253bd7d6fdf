from nfs_automl.clock import Clock
from nfs_automl.search.genetic.evolution import Evolution


def test_breeding_alone_finds_the_solution_and_then_stops(chessboard, prior, solution):
    evolution = Evolution(chessboard, prior, n_formulas=6, population_size=50, screening=False)
    assert evolution.run(500, Clock()) == (solution,)
    assert evolution.generation < 500


def test_a_clock_that_has_run_out_allows_no_generation(chessboard, prior):
    evolution = Evolution(chessboard, prior, n_formulas=6, population_size=50, screening=True)
    assert evolution.run(500, Clock(0)) == ()
    assert evolution.generation == 0

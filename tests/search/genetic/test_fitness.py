from nfs_automl.search.genetic.fitness import Fitness
from nfs_automl.search.genetic.products import individual_of


def test_a_half_right_product_scores_nothing(chessboard, prior, solution):
    fitness = Fitness(chessboard, prior)
    assert fitness.error((solution,)) < 0.01
    assert all(fitness.error((half,)) > 0.4 for half in solution.factors())


def test_idle_products_are_dropped(chessboard, prior, solution):
    fitness = Fitness(chessboard, prior)
    idle = [prior.draw_product() for _ in range(5)]
    assert fitness.without_idle(individual_of([solution, *idle])) == (solution,)
    assert fitness.without_idle(individual_of(idle)) == ()

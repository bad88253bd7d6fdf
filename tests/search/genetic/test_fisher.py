import numpy as np
from sklearn.datasets import load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from nfs_automl.search.genetic.fisher import fit_discriminant


def accuracy(features, labels):
    return np.mean(fit_discriminant(features, labels).scores(features).argmax(axis=0) == labels)


def test_the_directions_are_those_of_linear_discriminant_analysis():
    X, y = load_wine(return_X_y=True)
    weights = fit_discriminant(X.T, y).weights
    expected = LinearDiscriminantAnalysis(solver="lsqr").fit(X, y).coef_
    np.testing.assert_allclose(weights[1:] - weights[0], expected[1:] - expected[0], rtol=1e-2)


def test_the_cuts_separate_classes_that_the_gaussian_cuts_do_not():
    x = np.random.default_rng(0).lognormal(size=(1, 600))
    for edges in ([1.0], [0.5, 2.0]):
        labels = np.digitize(x[0], edges)
        assert LinearDiscriminantAnalysis().fit(x.T, labels).score(x.T, labels) < 0.9
        assert accuracy(x, labels) == 1


def test_no_cut_is_placed_between_equal_values():
    x = np.array([[0.0] * 5 + [1.0] * 5])
    labels = np.array([0, 0, 0, 0, 1, 0, 1, 1, 1, 1])
    scores = fit_discriminant(x, labels).scores(x)
    assert ((scores[1] - scores[0]) * (2 * x[0] - 1) > 0.1).all()


def test_constant_and_repeated_features_do_no_harm():
    labels = np.arange(20) % 2
    assert accuracy(np.array([labels, labels, np.ones(20)]), labels) == 1


def test_without_features_the_commonest_class_wins():
    assert accuracy(np.empty((0, 5)), np.array([0, 1, 1, 1, 2])) == 0.6

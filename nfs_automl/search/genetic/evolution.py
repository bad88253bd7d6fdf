"""The genetic algorithm: breed sets of products, and keep the fittest."""

from __future__ import annotations

from contextlib import suppress

from nfs_automl.clock import Clock, OutOfTime
from nfs_automl.search.genetic.fitness import Fitness
from nfs_automl.search.genetic.prior import Prior
from nfs_automl.search.genetic.products import Individual, Product, individual_of
from nfs_automl.search.genetic.sample import Sample
from nfs_automl.search.genetic.screening import screen

_SOLVED_ERROR = 0.005
_SETTLING_GENERATIONS = 10  # once solved, the time allowed for finding something shorter
_REPLACEMENT_CHANCE = 0.3


class Evolution:
    """A population of individuals, each a set of at most `n_formulas` products."""

    def __init__(
        self, sample: Sample, prior: Prior, n_formulas: int, population_size: int, screening: bool
    ) -> None:
        self.fitness = Fitness(sample, prior)
        self.generation = 0
        self._sample = sample
        self._prior = prior
        self._random = prior.random
        self._n_formulas = n_formulas
        self._population_size = population_size
        self._screening = screening
        self._costs: dict[Individual, float] = {}

    def run(self, n_generations: float, clock: Clock) -> Individual:
        """Evolve until solved, or out of generations or time. Return the best, less idle parts."""
        with suppress(OutOfTime):
            self._admit(self._founders(), clock)
            unchanged = 0
            while self.generation < n_generations and not self._is_settled(unchanged):
                leader = self._best
                self._admit(self._screened(clock) + self._children(), clock)
                unchanged = unchanged + 1 if self._best == leader else 0
                self.generation += 1
        return self.fitness.without_idle(self._best)

    @property
    def _best(self) -> Individual:
        return min(self._costs, key=self._costs.__getitem__)

    def _is_settled(self, unchanged: int) -> bool:
        solved = self.fitness.error(self._best) <= _SOLVED_ERROR
        return solved and unchanged >= _SETTLING_GENERATIONS

    def _admit(self, newcomers: list[Individual], clock: Clock) -> None:
        """Let newcomers compete with the population, which ends up ranked by cost."""
        for newcomer in newcomers:
            self._costs[newcomer] = self.fitness.cost(newcomer)
            clock.check()
        ranked = sorted(self._costs.items(), key=lambda entry: entry[1])
        self._costs = dict(ranked[: self._population_size])

    def _founders(self) -> list[Individual]:
        """Plain columns first, so that even the shortest search has a linear model to return."""
        founders = [self._prior.draw_columns(self._n_formulas)]
        while len(founders) < self._population_size:
            founders.append([self._prior.draw_product() for _ in range(self._n_formulas)])
        return list(map(individual_of, founders))

    def _screened(self, clock: Clock) -> list[Individual]:
        """The products that screening proposes, each alone and within the best individual."""
        if not self._screening:
            return []
        clock.check(needed=clock.spent.get("screening", 0.0) / max(1, self.generation))
        with clock.phase("screening"):
            label = self.generation % self._sample.n_classes
            products = screen(self._sample, self._prior, self._best, label)
        return [(p,) for p in products] + [self._insert(self._best, p) for p in products]

    def _children(self) -> list[Individual]:
        return [self._child() for _ in range(self._population_size)]

    def _child(self) -> Individual:
        parent = self._select()
        (change,) = self._random.choices(["cross", "insert", "drop", "mutate"], [25, 25, 15, 35])
        if change == "cross":
            return self._cross(parent, self._select())
        if change == "insert":
            return self._insert(parent, self._prior.draw_product())
        chosen, *others = self._random.sample(parent, len(parent))
        if change == "drop" and others:
            return individual_of(others)
        return individual_of([*others, self._prior.mutate(chosen)])

    def _select(self) -> Individual:
        """The fitter of two individuals drawn at random."""
        return min(self._random.choices(list(self._costs), k=2), key=self._costs.__getitem__)

    def _cross(self, mother: Individual, father: Individual) -> Individual:
        genes = individual_of(mother + father)
        size = self._random.randint((len(genes) + 1) // 2, min(len(genes), self._n_formulas))
        return individual_of(self._random.sample(genes, size))

    def _insert(self, parent: Individual, product: Product) -> Individual:
        replaces = len(parent) == self._n_formulas or self._random.random() < _REPLACEMENT_CHANCE
        return individual_of([*self._random.sample(parent, len(parent) - replaces), product])

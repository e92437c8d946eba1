quick:
  datasets: [embedded]
  rivals: [evofeat-paper, lr]
  probability_datasets: [two-moons, two-products]
  formula_datasets: [two-moons, two-products]
  constructors: [evofeat]
  seeds: [0]
  budget: {lr: 3}
  overrides: {"evofeat*": {generations: 5, population_size: 40}, catboost-default: {rounds: 100}}
  workers: 1
  fit: true

paper: &paper
  datasets: [pmlb, digen]
  rivals: [evofeat-paper, lightgbm]
  probability_datasets: [pmlb-confirm]
  formula_datasets: []
  constructors: [evofeat, gplearn, openfe, autofeat]
  seeds: [0, 1, 2]
  workers: -1
  fit: true

# Whatever part of the paper profile data/results/ holds.
committed:
  <<: *paper
  fit: false

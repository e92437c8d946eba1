quick:
  datasets: ["palmerpenguins::penguins", "survival::gbsg", "AER::CreditCard"]
  rivals: [linear, pruned-tree, figs]
  benchmarks: [two-moons, two-products, wine-uci]
  planted: [develop-01, develop-05, develop-08]
  searchers: [formula]
  seeds: [0]
  budget: {lightgbm: 3}
  workers: 1
  fit: true

paper: &paper
  datasets: [real-confirm]
  rivals: [ebm, linear, pruned-tree, figs]
  benchmarks: [pmlb, digen]
  planted: [develop, confirm]
  searchers: [formula, evofeat, gplearn]
  seeds: [0, 1, 2]
  workers: -1
  fit: true

# Whatever part of the paper profile data/results/ holds.
committed:
  <<: *paper
  fit: false

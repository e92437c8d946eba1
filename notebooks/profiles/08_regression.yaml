quick:
  benchmarks: []
  benchmark_seeds: [0]
  datasets: ["ISLR::Hitters", "ISLR::Carseats"]
  rivals: [linear, catboost-default]
  seeds: [0]
  overrides: {catboost-default: {rounds: 200}}
  workers: 1
  fit: true

paper: &paper
  benchmarks: [srbench]
  benchmark_seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
  datasets: [real-regression-confirm]
  rivals: [catboost-default, ebm, linear]
  seeds: [0, 1, 2]
  workers: -1
  fit: true

# Whatever part of the paper profile data/results/ holds.
committed:
  <<: *paper
  fit: false

quick:
  datasets: [embedded]
  methods: &methods [evofeat-paper, evofeat-al, evofeat-sc, evofeat-random]
  seeds: [0, 1]
  overrides: {"evofeat*": {generations: 5, population_size: 40}}
  workers: 1
  fit: true

paper: &paper
  datasets: [pmlb-small, digen]
  methods: *methods
  seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
  workers: -1
  fit: true

# Whatever part of the paper profile data/results/runs.csv holds.
committed:
  <<: *paper
  fit: false

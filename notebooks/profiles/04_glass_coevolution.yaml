quick:
  sizes: [2, 4, 6]
  seeds: [0, 1, 2, 3, 4]
  population_size: 40
  generations: 10
  one_split_too: true
  workers: 1
  fit: true

paper: &paper
  sizes: [2, 3, 4, 5, 6, 7, 8, 9]
  seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19]
  population_size: 100
  generations: 50
  one_split_too: true
  workers: -1
  fit: true

# The paper profile's runs, read from data/results/glass.csv.
committed:
  <<: *paper
  fit: false

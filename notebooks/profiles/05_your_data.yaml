# `settings` are parameters of EvoFeatClassifier.
quick:
  settings: {generations: 10, population_size: 100}

# The library's defaults. A notebook that is given a path uses this profile.
full:
committed:
paper:

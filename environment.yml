# From the top of a clone: conda env create -f environment.yml (or micromamba create -f ...)
name: evofeat
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - deap
  - jupyterlab
  - matplotlib-base
  - numba
  - numpy
  - pandas
  - papermill
  - scikit-learn
  - scipy
  - seaborn
  - tqdm
  - pip
  - pip:
      - pmlb
      - -e .[notebooks]

# conda env create -f environment.yml, from the checkout. The route for conda and Windows.
name: cetalab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - pip
  - pip:
      - -r requirements.lock
      - -e .

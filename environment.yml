# conda env create -f environment.yml, from the checkout. The route for conda and Windows.
name: cetalab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.15  # some dependencies have no wheels for 3.15
  - pip
  - pip:
      - -r requirements.lock
      - -e .

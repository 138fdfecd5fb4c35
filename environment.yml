# conda env create -f environment.yml, from the checkout. The route for conda and Windows.
name: cetalab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14  # later ones need a C compiler for mat-io
  - pip
  - pip:
      - -r requirements.lock
      - -e .

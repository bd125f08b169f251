channels:
- conda-forge
dependencies:
- python=3.11.7
- pip
- pip:
  - cortally==0.1.0
  - mlflow==3.18.2
  - mne==1.13.2
  - numpy==2.4.6
  - pyriemann==0.12
  - scikit-learn==1.9.1
  - scipy==1.17.1
  - skops==0.16.0
name: cortally-model

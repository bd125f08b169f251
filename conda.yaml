# MLflow rebuilds this environment only when this file changes, so the dependencies are
# repeated here from pyproject.toml. The commands themselves always run the checkout's code.
name: cortally
channels: [conda-forge]
dependencies:
  - python=3.11
  - pip
  - pip:
      - .[demo]
      - boto3>=1.35
      - braindecode>=1.8.1,<1.9
      - distributed>=2025.5
      - filelock>=3.18
      - huggingface-hub>=1.5
      - jinja2>=3.1.2
      - joblib>=1.4
      - matplotlib>=3.10.7
      - mlflow>=3.18,<4
      - mne>=1.11,<1.14
      - mne-bids>=0.20,<0.21
      - nibabel>=5.2
      - numpy>=2.0
      - openpyxl>=3.1,<4
      - optuna>=4.3
      - pandas>=2.2.3
      - peft>=0.18
      - pyarrow>=16
      - pydantic>=2.10
      - pyriemann>=0.12
      - pyxdf>=1.17
      - pyyaml>=6.0
      - requests>=2.32.2
      - rich>=14.3
      - safetensors>=0.7
      - scikit-learn>=1.8
      - scipy>=1.15
      - threadpoolctl>=3.5
      - torch>=2.9.1

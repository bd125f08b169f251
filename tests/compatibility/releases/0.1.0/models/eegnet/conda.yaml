channels:
- conda-forge
dependencies:
- python=3.11.7
- pip
- pip:
  - cortally==0.1.0
  - braindecode==1.8.1
  - mlflow==3.18.2
  - mne==1.13.2
  - numpy==2.4.6
  - peft==0.22.0
  - safetensors==0.8.0
  - scipy==1.17.1
  - torch==2.14.1
  - torchaudio==2.11.1
name: cortally-model

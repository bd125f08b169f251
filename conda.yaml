# The environment that `mlflow run` builds, with conda, uv or virtualenv. The commands themselves
# always run the checkout's code.
name: cortally
channels: [conda-forge]
dependencies:
  - python=3.12 # neuralfetch needs it.
  - pip
  - pip:
      # MLflow builds again only when these lines change, so one holds a hash of the requirements.
      - ".[demo,neuralfetch,server,slurm] # pyproject.toml 2dd26d52a6fe"
      # As in constraints.txt. Without a server, it must be the release that runs `mlflow run`.
      - mlflow==3.18.*
      # Some of neuralfetch's studies import these, to cut videos or to download from OSF.
      - moviepy>=2.1.2
      - osfclient
      - pyunpack

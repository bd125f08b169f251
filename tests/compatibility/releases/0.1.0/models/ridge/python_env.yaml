build_dependencies:
- pip
- setuptools
- wheel
dependencies:
- -r requirements.txt
python: 3.11.7

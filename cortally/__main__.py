"""``python -m cortally``, which is also what ``mlflow run`` executes."""

import sys
from pathlib import Path

from cortally.cli import main

if __name__ == "__main__":
    # In a checkout, the plugin beside this package must win over an older installed copy.
    beside = Path(__file__).parents[1] / "evaluators"
    if (beside / "cortally_evaluators").is_dir():
        sys.path.insert(0, str(beside))
    sys.exit(main())

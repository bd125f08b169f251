"""Which data and models the demo uses."""

from cortally.base.terminal import say
from cortally.mlproject.data.sources.cvep import recordings_file

DEMO = "demo"
DEMO_MODELS = ("eegnet", "ridge", "handcrafted", "dummy")


def demo_task() -> str:
    """Return the task of the real recordings if they are installed, else the simulated one."""
    if recordings_file():
        say("Demo on real EEG: five people's c-VEP recordings (Thielen et al. 2021).")
        return "demo/cvep"
    say(
        "Demo on simulated EEG, made with MNE. For real recordings, install the extra 'demo': "
        "pip install pyntbci==1.8.3"
    )
    return "demo/simulated"

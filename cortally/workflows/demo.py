"""Which data and models the demo uses."""

from cortally.base.imports import lacks_extra
from cortally.base.terminal import say
from cortally.mlproject.data.sources.pyntbci import recordings_file

DEMO = "demo"
DEMO_MODELS = ("eegnet", "ridge", "handcrafted", "dummy")


def demo_task() -> str:
    """Return the task of the real recordings if they are installed, else the simulated one."""
    if recordings_file():
        say("Demo on real EEG: five people's c-VEP recordings (Thielen et al. 2021).")
        return "demo/cvep"
    say(f"Demo on simulated EEG, made with MNE. {lacks_extra('Real EEG', 'pyntbci', 'demo')}")
    return "demo/simulated"

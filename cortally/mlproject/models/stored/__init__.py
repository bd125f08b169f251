"""Networks that are stored whole, as a graph or a pickle, and so need no model file."""

from cortally.base.errors import InputError

OR_MODEL_FILE = "give the model's class in a model file, and this version with `checkpoints`"


class CannotRunError(InputError):
    """A stored network cannot run by itself. Its text lacks a subject, and follows the name."""

    def of(self, name: str) -> InputError:
        """Return the whole refusal."""
        return InputError(f"{name} {self} Or {OR_MODEL_FILE}.")

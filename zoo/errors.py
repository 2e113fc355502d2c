"""Errors that a user can mend. Commands print them as one line, without a traceback."""


class UserError(ValueError):
    """Bad input or settings. The message names the cause and the remedy."""


class TrainingDiverged(UserError):
    """A loss stopped being finite, so the model is not worth keeping."""

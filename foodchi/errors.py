"""The ways a command can end badly. Each message is one line that names the cause and the fix."""


class FoodchiError(Exception):
    """A job failed."""

    exit_status = 1


class BadInputError(FoodchiError):
    """A wrong call or bad input. Nothing was changed."""

    exit_status = 2


class NotFoundError(BadInputError):
    """The site, user, dish or list that was asked for does not exist."""


class StoppedError(FoodchiError):
    """A job stopped early and kept its work. `cause` is a short stable word that alerts key on."""

    exit_status = 3

    def __init__(self, message: str, cause: str) -> None:
        super().__init__(message)
        self.cause = cause

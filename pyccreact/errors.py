"""The errors that bad input raises. All are ValueErrors, and each message names the cause."""


class InputError(ValueError):
    """Something that the caller supplied cannot be used."""


class StructureError(InputError):
    """A structure is invalid, or outside the chemistry that the model describes."""


class FileFormatError(InputError):
    """A file cannot be read without guessing."""


class WeightsError(InputError):
    """A model folder is missing, damaged or of a newer format."""


class MissingExtraError(InputError):
    """What was asked for needs an optional package that is not installed."""

    def __init__(self, job: str, package: str, extra: str) -> None:
        super().__init__(job, package, extra)

    def __str__(self) -> str:
        return "{} needs {}; install it with pip install 'pyccreact[{}]'".format(*self.args)


class DeviceError(InputError):
    """The requested device cannot be used on this machine."""

"""The errors that bad input raises. All are ValueErrors, and each message names the cause."""


class InputError(ValueError):
    """Something that the caller supplied cannot be used."""


class StructureError(InputError):
    """A structure is invalid, or outside the chemistry that the model describes."""


class FileFormatError(InputError):
    """A file cannot be read without guessing."""


class WeightsError(InputError):
    """A model folder is missing, damaged or of a newer format."""


class DeviceError(InputError):
    """The requested device cannot be used on this machine."""

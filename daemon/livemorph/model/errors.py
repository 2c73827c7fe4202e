"""What the model's functions raise. All are ValueErrors."""


class SampleError(ValueError):
    """An image or its points cannot be used."""


class UnseenPointError(SampleError):
    """Some landmark is missing from every sample, so nothing can estimate it."""


class IncompatibleError(ValueError):
    """Models or samples describe different things."""


class ModelFileError(ValueError):
    """Bytes are not a whole model that this release can read."""

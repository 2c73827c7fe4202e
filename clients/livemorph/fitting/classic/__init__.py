"""The searches of the two papers: Active Appearance Models and Active Shape Models."""

from livemorph.model import Model
from livemorph.model.runtime import one_blas_thread

from .aam import appearance_search
from .asm import profile_search
from .search import ClassicSearch

__all__ = ["prepare"]


@one_blas_thread()
def prepare(model: Model, method: str) -> ClassicSearch:
    """The search named "aam", "aam-prior" or "asm". Threads can share it."""
    look, mesh = model.appearance, model.reference.mesh
    if look is None or mesh is None:
        raise ValueError("a shape-only model cannot be fitted to images")
    if method == "asm":
        return profile_search(model, look.profiles)
    if method in ("aam", "aam-prior"):
        return appearance_search(model, look.combined, mesh, prior=method == "aam-prior")
    raise ValueError(f"method must be one of aam, aam-prior, asm, not {method!r}")

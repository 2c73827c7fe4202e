"""Fit and track with a model. Nothing here touches a socket."""

from .fit import Fit
from .fitter import Fitter, Method
from .pins import Pin
from .tracker import Detector, ModelSource, Tracker
from .warming import warm_up

__all__ = ["Detector", "Fit", "Fitter", "Method", "ModelSource", "Pin", "Tracker", "warm_up"]

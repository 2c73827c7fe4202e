"""Fit and track with a model. Nothing here touches a socket."""

from .fit import Fit
from .fitter import Fitter, Method
from .pins import Pin
from .teaching import Teacher
from .tracker import Detector, ModelSource, Tracker
from .warming import warm_up

__all__ = [
    "Detector",
    "Fit",
    "Fitter",
    "Method",
    "ModelSource",
    "Pin",
    "Teacher",
    "Tracker",
    "warm_up",
]

from dream.models.cursors import Cursor
from dream.models.jobs import INCUBATION, Job, JobQuerySet, JobStatus, ModelCall, Usage
from dream.models.runs import DreamRun, DreamRunQuerySet

__all__ = [
    "INCUBATION",
    "Cursor",
    "DreamRun",
    "DreamRunQuerySet",
    "Job",
    "JobQuerySet",
    "JobStatus",
    "ModelCall",
    "Usage",
]

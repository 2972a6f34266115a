from review.actions.decisions import approve, reject
from review.actions.proposals import propose, revise

__all__ = ["approve", "propose", "reject", "revise"]

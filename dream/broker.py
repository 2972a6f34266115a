import logging

from celery import current_app
from kombu.exceptions import OperationalError

logger = logging.getLogger(__name__)

RUN_JOB = "dream.run_job"


def wake(job_id: str, *, delay: float | None = None) -> None:
    """Ask a worker to look at a job. Only a hint: if it is lost, the sweeper asks again."""
    try:
        current_app.send_task(RUN_JOB, [job_id], countdown=delay, retry=False, ignore_result=True)
    except OperationalError:
        logger.warning("The broker is unreachable; %s will wait for the sweeper.", job_id)

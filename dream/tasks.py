from celery import shared_task
from celery.signals import worker_init

from dream import broker, gateway, runner
from dream.actions import incubation, jobs


@worker_init.connect
def warm_up(**kwargs: object) -> None:
    gateway.warm_up()


@shared_task(name=broker.RUN_JOB)
def run_job(job_id: str) -> None:
    runner.run(job_id)


@shared_task(name="dream.sweep")
def sweep() -> None:
    jobs.sweep()


@shared_task(name="dream.incubate")
def incubate() -> None:
    incubation.start_due_windows()

"""The Huey queue."""


def enqueue(job_id: int) -> None:
    pass

"""A job's live progress, with Cancel and Try again."""

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue

from ...tasks import jobs
from ..pages import back

blueprint = Blueprint("jobs", __name__, url_prefix="/jobs/<int:job_id>")
STOP_POLLING = 286


@blueprint.get("")
def status(job_id: int) -> ResponseReturnValue:
    job = jobs.find(job_id)
    partial = render_template("partials/job.html", job=job)
    return partial if job.active else (partial, STOP_POLLING, {"HX-Trigger": "job-finished"})


@blueprint.get("/log")
def log(job_id: int) -> ResponseReturnValue:
    return render_template("log.html", job=jobs.find(job_id))


@blueprint.post("/cancel")
def cancel(job_id: int) -> ResponseReturnValue:
    jobs.cancel(jobs.find(job_id))
    return back()


@blueprint.post("/retry")
def retry(job_id: int) -> ResponseReturnValue:
    jobs.retry(jobs.find(job_id))
    return back()

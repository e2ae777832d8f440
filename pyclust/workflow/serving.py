"""A spec as a Prefect deployment, which runs on a schedule or from a form in the UI."""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path
from zoneinfo import available_timezones

from prefect.client.schemas.schedules import CronSchedule
from prefect.runner import Runner
from prefect.schedules import Cron, Schedule
from prefect.types.entrypoint import EntrypointType

from pyclust.base.errors import InputError
from pyclust.workflow.flows import run_spec


def cron_schedule(cron: str, timezone: str) -> Schedule:
    if timezone not in available_timezones():
        raise InputError(f"--timezone takes a name such as Europe/Berlin, not '{timezone}'.")
    try:
        CronSchedule(cron=cron, timezone=timezone)
    except ValueError:
        raise InputError(
            f"--cron takes minute, hour, day, month and weekday, such as '0 6 * * 1', not '{cron}'."
        ) from None
    return Cron(cron, timezone=timezone)


def serve(
    name: str,
    spec: Path,
    overrides: Sequence[str],
    schedule: Schedule | None,
    announce: Callable[[str], None],
) -> None:
    """Runs until stopped, and then pauses the schedule. `announce` gets the deployment's id."""
    runner = Runner(name=name, limit=1)  # a run uses all cores, so the next one waits

    async def work() -> None:
        deployment = await runner.aadd_flow(
            run_spec,
            name=name,
            schedule=schedule,
            paused=False,
            parameters={"spec": str(spec.resolve()), "overrides": list(overrides)},
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        announce(str(deployment))
        await runner.start(webserver=False)

    asyncio.run(work())

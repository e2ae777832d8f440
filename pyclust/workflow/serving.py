"""A spec as a Prefect deployment, which runs on a schedule or from a form in the UI."""

import asyncio
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from zoneinfo import available_timezones

from prefect.client.schemas.schedules import CronSchedule
from prefect.runner import Runner
from prefect.schedules import Cron, Schedule
from prefect.types.entrypoint import EntrypointType

from pyclust.base.errors import InputError
from pyclust.base.wording import printable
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
    # Each run is a process, which prints one line in place of its log. The server has the log.
    os.environ["PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL"] = "CRITICAL"
    served = run_spec.with_options(on_completion=[_print_end], on_failure=[_print_end])
    runner = Runner(name=name, limit=1)  # a run uses all cores, so the next one waits

    async def work() -> None:
        deployment = await runner.aadd_flow(
            served,
            name=name,
            schedule=schedule,
            paused=False,
            parameters={"spec": str(spec.resolve()), "overrides": list(overrides)},
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        announce(str(deployment))
        await runner.start(webserver=False)

    asyncio.run(work())


def _print_end(flow: Any, flow_run: Any, state: Any) -> None:
    outcome = state.result(raise_on_failure=False)
    if state.is_completed():
        print(printable(f"Saved {outcome.path}: {outcome.count}. {outcome.verdict}"), flush=True)
    else:
        print(f"A run failed: {printable(str(outcome))}", file=sys.stderr, flush=True)

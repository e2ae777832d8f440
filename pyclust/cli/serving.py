"""The commands that keep a Prefect server or deployment up."""

from pathlib import Path

from pyclust.cli.arguments import UI_PORT, Overrides, Port


def ui(*, port: Port = UI_PORT) -> None:
    """Show your runs in Prefect's UI, on this machine only. While it is up, runs start faster."""
    from pyclust.workflow.privacy import ignore_users_prefect

    ignore_users_prefect()
    from pyclust.cli.lasting import show_ui

    show_ui(port)


def serve(
    spec: Path,
    /,
    *,
    cron: str | None = None,
    timezone: str = "UTC",
    overrides: Overrides = None,
    port: Port = UI_PORT,
    server: str | None = None,
) -> None:
    """Keep a spec ready as a Prefect deployment, to run on a schedule or from a form in the UI.

    Parameters
    ----------
    spec
        The YAML file. Each run reads it anew.
    cron
        When to run, such as "0 6 * * 1" for Mondays at six.
    timezone
        That of the schedule, such as Europe/Berlin.
    server
        The URL of a Prefect API to deploy to. By default, the server of `pyclust ui`, which is
        started if it is not up.
    """
    from pyclust.spec.load import load_spec
    from pyclust.workflow import privacy

    spec_file = load_spec(spec, overrides or ())
    spec_file.require_data()
    if server:
        privacy.switch_off_telemetry()
    else:
        privacy.ignore_users_prefect()
    from pyclust.cli.lasting import serve_spec
    from pyclust.workflow.serving import cron_schedule

    schedule = None if cron is None else cron_schedule(cron, timezone)
    serve_spec(spec_file, overrides or (), schedule, port, server)

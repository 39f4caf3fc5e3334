"""`evalspec report`."""

from typing import Any

import click

from evalspec.cli import options as shared
from evalspec.cli.showing import deliver


@click.command("report")
@click.argument("result")
@shared.file_options(shared.OUTPUTS)
@shared.look_options
def command(result: str, **options: Any) -> None:
    """Write the reports again from a stored RESULT alone. The exit code is 0 whatever the verdict."""
    from evalspec.api import load_result

    deliver(load_result(result), shared.given(options, shared.OUTPUTS), options)

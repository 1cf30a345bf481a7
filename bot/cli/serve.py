from pathlib import Path

import click

from bot.cli.options import config_option, dry_run_option, start
from bot.project.config.environment import default_data_dir
from bot.server.web import server


@click.command()
@config_option(required=True)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8888, show_default=True, type=click.IntRange(0, 65535), help="The port to listen on.")
@click.option(
    "--data-dir",
    type=click.Path(path_type=Path),
    help="Where jobs and mirrors are kept.  [default: ~/.local/share/backport-bot]",
)
@dry_run_option
def serve(config: Path, host: str, port: int, data_dir: Path | None, dry_run: bool) -> None:
    """Run the webhook server and its jobs."""
    options = server.Options(config, host, port, (data_dir or default_data_dir()).absolute(), dry_run)
    server.serve(start(json_logs=True), options)

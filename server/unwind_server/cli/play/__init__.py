"""The options of `unwind play`. Each command's body is in a file of its own, imported when it runs."""

import typer

from unwind_server.cli.play import kit_commands
from unwind_server.cli.play.fill_options import fill
from unwind_server.cli.play.generate_options import eject, generate
from unwind_server.cli.play.verify_options import verify

play = typer.Typer(help="Rebuild a Spec in another stack.", no_args_is_help=True)
play.command()(generate)
play.command()(fill)
play.command()(verify)
play.command()(eject)
play.add_typer(kit_commands.kit, name="kit")

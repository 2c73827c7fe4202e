"""The livemorph command. A command's module is imported only when it runs."""

from importlib import import_module

import click

# name: (module, summary). The module holds a click command of the same name.
COMMANDS = {
    "demo": ("demo", "Run the whole loop on a generated scene."),
    "serve": ("serve", "Run the daemon."),
    "send": ("send", "Send annotated frames to the daemon."),
    "track": ("track", "Track a video, a camera or a stream."),
    "studio": ("studio", "Annotate and watch the live model in a browser."),
    "train": ("train", "Build a model from annotated images."),
    "fuse": ("fuse", "Fuse model files into one."),
    "fit": ("fit", "Fit a model to images."),
    "evaluate": ("evaluate", "Measure a model's error on annotated images."),
    "inspect": ("inspect", "Describe a model and draw its modes."),
    "status": ("status", "Report on the daemon."),
    "history": ("control", "List the versions that the daemon can go back to."),
    "rollback": ("control", "Go back to an earlier version."),
    "pause": ("control", "Stop learning."),
    "resume": ("control", "Learn again after a pause."),
    "reset": ("control", "Forget what the stream taught."),
    "pull": ("control", "Save the live model to a file."),
    "push": ("control", "Fuse another site's model into the live one."),
    "keys": ("keys", "Make, allow and revoke keys for TCP."),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"{__name__}.{COMMANDS[cmd_name][0]}")
        command: click.Command = getattr(module, cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader of a pipe has gone
        except (ValueError, OSError, ImportError) as error:
            if ctx.params["traceback"]:
                raise
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="livemorph")
@click.option("--traceback", is_flag=True, help="Show where an error came from.")
def main(traceback: bool) -> None:
    """Landmark tracking that learns its subject while the camera runs."""

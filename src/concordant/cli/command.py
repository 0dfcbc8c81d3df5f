"""What every command does alike: it refuses a repeated option, and fails with one message."""

import io
import sys
from collections import Counter
from typing import Any

import click

_PHRASES = {
    'nan_policy="omit"': "--drop-missing",
    'method="score"': "--interval score",
}


class Command(click.Command):
    """Use as ``@click.command(cls=Command)``. Name each option as the library's argument is."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        given = Counter(self.make_parser(ctx).parse_args(list(args))[2])
        for option, times in given.items():
            if times > 1 and isinstance(option, click.Option) and not option.multiple:
                ctx.fail(f"{option.opts[0]} is given {times} times, but can have only one value.")
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        from concordant.inputs.errors import InputError
        from concordant.report.text import visible

        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()
            return result
        except InputError as error:
            message, status = str(error.reworded(flags())), 2
        except MemoryError:
            message, status = "Memory ran out. Set --memory below what is free.", 1
        except BrokenPipeError:
            raise  # click ends quietly, as a reader such as `head` expects
        except OSError as error:
            message, status = f"{error.strerror or error}.", 1
        except KeyboardInterrupt:
            ctx.exit(130)
        click.echo(f"Error: {visible(message)}", err=True)
        ctx.exit(status)


def flags() -> dict[str, str]:
    """The running command's flag for each of the library's argument names."""
    context = click.get_current_context()
    named = {str(option.name): option.opts[0] for option in context.command.params}
    return named | _PHRASES | dict(context.meta.get("flags", {}))


def stand_for(**arguments: str) -> None:
    """Have messages use these flags for arguments whose option has another name."""
    click.get_current_context().meta["flags"] = arguments

"""The `nfs` command.

A command imports pandas and the rest inside its function, so that `nfs --help` is quick.
"""

import typer

from nfs_automl.cli.failures import reported
from nfs_automl.cli.fit import fit
from nfs_automl.cli.lifelong import lifelong
from nfs_automl.cli.predict import predict
from nfs_automl.cli.transform import transform
from nfs_automl.cli.tune import tune

app = typer.Typer(
    help="Find the columns that a table's model is missing.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(reported(fit))
app.command()(reported(transform))
app.command()(reported(tune))
app.command()(reported(predict))
app.command()(reported(lifelong))

"""`python -m nfs_automl` is the `nfs` command."""

from nfs_automl.cli import app

if __name__ == "__main__":
    app(prog_name="nfs")

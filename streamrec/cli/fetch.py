"""`streamrec fetch`."""

import click


@click.command()
def fetch_command() -> None:
    """Get the pose model now, for a machine that goes offline.

    Cameras and videos need it, and fetch it on first use. Nothing else is ever downloaded.
    """
    from streamrec.capture.pose_model import fetch_pose_model

    click.echo(f"The pose model is ready, at {click.format_filename(fetch_pose_model())}")

import click


@click.command()
def push() -> None:
    raise NotImplementedError

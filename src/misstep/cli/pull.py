import click


@click.command()
def pull() -> None:
    raise NotImplementedError

import click


@click.command()
def attach() -> None:
    raise NotImplementedError

"""`stateark semantic`."""

import click

from stateark_core import StateArkError
from stateark_core.cli import echo, open_store
from stateark_semantic.embedder import OnnxModel
from stateark_semantic.model_folder import ModelFolder


@click.group()
def semantic() -> None:
    """Set up search by meaning, which finds other wordings.

    \b
    Example:
      stateark semantic install
    """


@semantic.command()
@click.argument("model", required=False)
def install(model: str | None) -> None:
    """Install a model.

    MODEL is a name on the Hugging Face hub, or a folder. The default is multilingual, and about 130 MB.

    \b
    Examples:
      stateark semantic install
      stateark semantic install Xenova/all-MiniLM-L6-v2
    """
    from stateark_semantic import install

    folder, source = _folder(), model or install.DEFAULT_MODEL
    echo(f"Getting {source}", err=True)
    install.install(source, folder)
    echo(f"Installed in {folder.path}. Search now goes by meaning too.")
    echo("If a host's server was using another model, restart it.")


@semantic.command()
def status() -> None:
    """Say which model is installed, and try it.

    \b
    Example:
      stateark semantic status
    """
    folder = _folder()
    if not folder.is_in_use():
        echo("No model is installed, so search goes by words alone. To get one: stateark semantic install")
        return
    try:
        if not (source := folder.about()["source"]):
            raise StateArkError("The model's record is damaged.")
        dimensions = OnnxModel(folder).dimensions
    except StateArkError as error:
        raise StateArkError(
            f"{error}\nRun `stateark semantic install` again, or `stateark semantic remove`."
        ) from error
    echo(f"{source} works, with {dimensions} dimensions. It is in {folder.path}.")


@semantic.command()
def remove() -> None:
    """Delete the model. Search then goes by words alone.

    \b
    Example:
      stateark semantic remove
    """
    from stateark_semantic import install

    folder = _folder()
    if folder.is_in_use():
        install.remove(folder)
        echo(f"Removed the model from {folder.path}.")
    else:
        echo("No model is installed.")


def _folder() -> ModelFolder:
    return ModelFolder.of(open_store().settings)

"""What an embedding model provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence


class Embedder(ABC):
    """Turns texts into vectors, which are close when the texts mean much the same.

    Making one must be quick: load the model in the first call of `embed`. Calls come one at a time.
    """

    # Stored vectors are used only with an embedder of the same name, so it must change when the model does.
    name: str
    # The cosine that texts with nothing in common stay under, with this model.
    unrelated_below: float = 0.25

    @abstractmethod
    def embed(self, texts: Sequence[str]) -> Sequence[Sequence[float]]:
        """One vector for each of `texts`, all of one length. If it raises, search goes on with words alone."""

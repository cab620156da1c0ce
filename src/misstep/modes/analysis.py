"""What one trace shows by itself, on its way to the store."""

from typing import NamedTuple

from misstep.baseline import Dimensions, Features, Signs
from misstep.core.finding import Assessment
from misstep.store import Packer


class Analysis(NamedTuple):
    assessment: Assessment
    features: Features
    dimensions: Dimensions
    signs: Signs

    def packed(self, packer: Packer) -> "PackedAnalysis":
        return PackedAnalysis(self.assessment, packer.pack(self.features), self.dimensions, self.signs)


class PackedAnalysis(NamedTuple):
    """A worker compresses the features, so that the one writer need not."""

    assessment: Assessment
    features: bytes
    dimensions: Dimensions
    signs: Signs

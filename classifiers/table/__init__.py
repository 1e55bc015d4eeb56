"""From a user's table to a saved model, and from that to predictions."""

from classifiers.columns.encoder import Encoder
from classifiers.columns.options import Columns, Reading
from classifiers.table.dataset import Dataset, load_dataset
from classifiers.table.model import TableModel

__all__ = ["Columns", "Dataset", "Encoder", "Reading", "TableModel", "load_dataset"]
